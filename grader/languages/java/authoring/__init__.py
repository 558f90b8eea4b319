"""What `grader init --from` needs of Java. Runs in the grader.

`discovery.py` finds the solution in an existing project, and `stubs.py` makes a template of it.
"""
