"""Starts the test processes, gives them jobs, and keeps the reference run. Runs in the grader.

A *worker* is a test process: it holds the visible tests or the hidden ones, and its code is in
`grader.worker`. A *job* asks it to run tests on one program. Both sides import `messages.py`.

Start reading at `messages.py`, and then `worker_client.py`.
"""
