"""`python -m grader`."""

import os
import sys

if __name__ == "__main__":
    # `-m` puts the working folder first, where a student's `random.py` would replace Python's.
    if sys.path and sys.path[0] == os.getcwd():
        here = sys.path.pop(0)
        if here == os.path.dirname(os.path.dirname(os.path.abspath(__file__))):
            sys.path.append(here)

    from grader.cli import main

    main()
