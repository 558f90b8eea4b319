"""`grader init`: start an assignment, from nothing or from existing code. Runs in the grader.

Start with `command.py`. Alone, it writes the files of `example.py`. With `--from`:

1. `sources.py` gathers the files, and `found_tests.py` recognises the tests among them.
2. `python_project.py` or `java_project.py` finds the solution, and describes it as a `Layout`.
3. `suites.py` groups the tests, and `draft.py` runs them to set their points and write the rubric.
"""
