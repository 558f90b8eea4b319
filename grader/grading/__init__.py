"""Grades one submission: runs the tests, inspects the source, and scores. Runs in the grader.

`command.grade` does it all in one call. `grader.Grader` keeps the tests loaded for many
submissions: start reading there.
"""
