"""Finds each student's work in a download. Runs in the grader."""
