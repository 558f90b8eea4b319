"""The zips that leave the course: the student kit and Gradescope's autograder."""
