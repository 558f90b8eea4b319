"""Suites of `kind = "io"`: run the program on each input, and compare what it prints.

All of this runs in the grader. A child gets one case's input and arguments, and never its name or
its expected output.

Start reading at `runner.py`.
"""
