"""One file for each LMS: its download names and its gradebook. Runs in the grader."""
