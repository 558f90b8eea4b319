"""One file for each output. Runs in the grader.

Start with `table`, which lists the files that `grade` and `check` can write, and says how to add
one. `html` writes the pages, `terminal` prints for a person, `github` annotates a workflow run,
and `gradescope` answers Gradescope.
"""
