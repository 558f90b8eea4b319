"""Reads Python source for `grader.diagnosis`. Runs in the grader. Start at `reading.py`.

code.py                        One file: its tree, its text, and how to edit it
slips.py, loop_slips.py,       The classic mistakes: from the syntax tree, and from Ruff
  name_slips.py, lint_slips.py
exceptions.py                  What an exception means
expression_changes.py,         The small changes that experiments try
  statement_changes.py
transplant.py                  The reference's function in place of the student's
tracing.py, probes.py          Which lines a test runs. `probes.py` runs in the child.
"""
