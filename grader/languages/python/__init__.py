"""Everything that is particular to Python submissions. Start reading at `language.py`.

`child/` runs in the sandbox, with the submission. `execution.py` starts it from the test process.
The inspection and the tokenizer run in the grader, and only read the source.
"""
