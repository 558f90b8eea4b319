"""Templates, mutants and plain pytest runs of a Python reference. Runs in the grader."""
