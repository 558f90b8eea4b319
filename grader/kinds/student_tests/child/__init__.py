"""The two programs of a run. Both are confined, and talk through `grader.wire`.

`tests_side.py` runs pytest, in which `remote_program.py` stands in for the program's modules.
`version_side.py` holds the program, and `access.py` says what of it a test may touch.
"""
