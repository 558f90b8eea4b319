"""`grader mutate`: put small faults into the reference, to test the tests. Runs in the grader."""
