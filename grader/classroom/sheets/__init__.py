"""Reads the CSV files that staff supply, such as rosters. Runs in the grader.

Start reading at `read_sheet` in `reader.py`. `roster.py` and `dates.py` interpret cells, and
`saved_copies.py` keeps the files for the next run.
"""
