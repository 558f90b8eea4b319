"""Build the zips that leave the course: the student kit and Gradescope's autograder.

All of it runs in the grader. Start with `building.py`, which is `grader package`.

- The kit is laid out by `kit.py`. `visible_files.py` chooses the test code that may go into it, and
  `leaks.py` searches the result for hidden tests and answers.
- The autograder is laid out by `autograder.py`.
- Both have a rewritten rubric (`rubrics.py`), scripts or instructions (`scripts.py`), a list of
  libraries (`requirements.py`) and a copy of the grader (`wheel.py`).
"""
