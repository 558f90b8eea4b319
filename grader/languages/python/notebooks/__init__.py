"""Turn a Jupyter notebook into the script that is graded. Runs in the grader.

Start with `reading.py`. `grader/notebook_script.py` describes the script, and `child/cells.py`
runs it.
"""
