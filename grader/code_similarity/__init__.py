"""`grader similarity`. A package of that name would hide the function that `grader` exports."""
