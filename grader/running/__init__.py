"""Runs the suites: trusted pytest workers, and the handle by which the grader drives them."""
