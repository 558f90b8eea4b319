"""Marks by hand: how they are stored, merged and scored. Runs in the grader, and runs no work.

Start reading at `records.py`, which says what a marks file holds. Then:

- `storage` appends to a marker's file, and reads everybody's.
- `book` merges what was read, finds conflicts, and works out how to undo an action.
- `standing` says how far one student's marking is.
- `marked_results` puts a student's marks into their `Results`.
- `comment_places` finds the lines of their comments.

`classroom` carries the marks into the gradebook, and `marking` is the page on which they are made.
"""
