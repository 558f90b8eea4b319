"""`grader validate`: check an assignment before students get it. Runs in the grader."""
