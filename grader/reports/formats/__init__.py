"""One file for each output. Runs in the grader."""
