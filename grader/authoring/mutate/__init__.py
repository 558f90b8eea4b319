"""`grader mutate`: put small faults into the reference, to test the tests. Runs in the grader.

Start with `command.py`. `tester.py` runs the tests on one mutant, and `report.py` shows the result.
"""
