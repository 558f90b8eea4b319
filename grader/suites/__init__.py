"""Reads what a test says about itself: its weight, title and hint. Runs in the test process.

There is one file for each way of writing tests, such as `pytest_markers.py`. To add another, write
a function of the type `description.Reader` in a new file, and list it in `collected.READERS`.

Start reading at `description.py`.
"""
