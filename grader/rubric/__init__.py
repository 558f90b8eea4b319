"""Define, read and check `rubric.toml`, the instructor's description of each assignment.

Rubrics are read in the grader's own process. Start with `model.py`, whose classes are the rubric's
tables, and then `load.py`. The docstrings of those classes and their attributes are also the
descriptions in `grader schema rubric`, so instructors read them.
"""
