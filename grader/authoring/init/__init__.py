"""`grader init`: start an assignment, from nothing or from existing code. Runs in the grader."""
