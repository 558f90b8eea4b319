"""The sandbox on macOS and Windows: limits on time and memory, but no hidden files.

Start reading at `backend.py`, which runs in the supervisor. `child_main.py` runs in each Python
child, and `janitor.py` in a helper process.
"""
