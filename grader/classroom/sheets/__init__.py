"""Reads rosters and other CSV input. Runs in the grader."""
