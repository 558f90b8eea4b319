"""Lets an ordinary test use a submission that runs in another, sandboxed process (the *child*).

All of this runs in the test process, and trusts nothing that the child sends. A test imports the
submission through `importer.py` and gets proxies. Each use of a proxy becomes a request, which
`bridge.py` encodes and `supervisor.py` sends within the time limits. The checks against cheating
are in `guards/`, and `blind_tests/` finds the tests that cannot work across two processes. The
other modules make a remote call behave like a local one, or log it.

Start reading at `bridge.py`.
"""
