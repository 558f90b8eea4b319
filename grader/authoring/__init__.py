"""The commands with which an instructor writes an assignment. They all run in the grader.

- `init/` starts an assignment.
- `template.py` derives the students' stubs from the reference. It is the shortest: start there.
- `validate/` checks the assignment before students get it.
- `mutate/` measures how many small faults the tests catch.

Whatever needs to know a language's syntax is behind `Toolkit`, in `languages/authoring.py`.
"""
