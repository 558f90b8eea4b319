"""Read and write files safely: zips, folders, size limits, text encodings and atomic writes.

This package knows nothing of grading. It runs in the grader's own process, never in the sandbox,
and it trusts nothing that it reads. Start with `trees.py`, which reads a submission into a *tree*:
a mapping from each file's relative POSIX path to its bytes.
"""
