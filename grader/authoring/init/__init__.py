"""`grader init`: start an assignment, from nothing or from existing code. Runs in the grader.

Start with `command.py`. It writes either the files of `example.py`, or, with `--from`, the files
that `sources.py` gathers together with the rubric that `draft.py` works out for them.
"""
