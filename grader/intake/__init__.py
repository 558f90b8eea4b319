"""Turn files as people send them into a `Submission`.

Intake finds the required files under any folder or misspelt name, adds the student's own helper
files, repairs encodings, and records what was missing or extra. It runs in the grader's own
process, and never runs or writes what it reads. Start with `take_submission` in `reader.py`.
"""
