"""Reads Java source for `grader.diagnosis`. Runs in the grader. Start at `reading.py`.

code.py       One file: its tree, its text, and how to edit it
slips.py      The classic mistakes
changes.py    The small changes that experiments try
tracing.py    Which lines a test runs
"""
