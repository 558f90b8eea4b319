"""The worker: holds the visible tests or the hidden ones, and runs them with pytest.

All but `in_sandbox/` runs in the test process, which is trusted. The submission runs in a sandboxed
child, which the tests reach through `grader.boundary`. The grader's end is `grader.running`.

Start reading at `main.py`, and then `processes.py`, `collection.py` and `runner.py`.
"""
