"""Finds the facts about Python source that the rubric's rules ask for. Runs in the grader."""
