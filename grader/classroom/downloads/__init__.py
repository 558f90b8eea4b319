"""Finds each student's work in a download. Runs in the grader.

Start reading at `read_download` in `reader.py`. It uses `sections.py` to find the folders that hold
students, and `attempts.py` to choose the attempt that counts. What the names in a download mean is
in `grader/classroom/lms/`.
"""
