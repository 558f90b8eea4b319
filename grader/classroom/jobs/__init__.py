"""Grades a class's submissions in parallel, on this machine or on a Dask cluster.

A job is a process that grades one submission after another, as `--jobs` counts them. A task is one
submission to grade. `local.py` runs in the grader and starts the jobs, and `main.py` runs inside
each job. `dask_cluster.py` runs in the grader and on Dask's workers, which start the same jobs.
No student code runs in any of these: a job starts the usual test process and sandbox.

Start reading at `messages.py`.
"""
