"""`grader validate`: check an assignment before students get it. Runs in the grader.

Start with `command.py`, which collects the problems that three modules find. `suite_lint.py` reads
the tests, `reference.py` runs the reference repeatedly, and `expected_grades.py` grades the
submissions whose scores are known. The search for leaks is in `packaging/leaks.py`.
"""
