"""The kinds of suite, such as pytest files, or inputs with their expected outputs.

`table.py` lists the kinds, and says what the files of each look like. `runner.py` is the interface
by which `Grader` runs any of them. A kind's own code is imported only when a suite needs it.

Start reading at `table.py`.
"""
