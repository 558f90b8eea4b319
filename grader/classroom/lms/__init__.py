"""What the grader knows about each learning management system (LMS). Runs in the grader.

Each LMS has one file, which says how its bulk download is named and, if `grader export` supports
it, what its gradebook imports. `plain.py` describes a folder that no LMS made. Start reading at
`interface.py`, and then `blackboard.py` as an example.

To add an LMS:

1. Write `NAME.py` here. Set its `DOWNLOAD` to a `DownloadFormat`, and, for `grader export`, its
   `GRADEBOOK` to a `GradebookFormat`.
2. Add a row to the table in `registry.py`.
"""
