"""The process that runs a Python submission. It runs in the sandbox.

It imports only the standard library and `grader.wire`. The submission can tamper with anything
here, so the test process checks all that it is sent. Start with `server.py`, which answers the
test's requests.
"""
