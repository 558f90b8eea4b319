"""The checks that stop a submission from cheating through the tests. Runs in the test process.

Each guard records what the reference needed, and allows a submission that and what is harmless:

- `comparisons.py`: operators between the submission's objects and plain data.
- `attributes.py`: what the submission may do with the objects that a test passes it.
- `evaluation.py`: text from the submission that a test evaluates.
- `files.py`: the files that a test opens, and the code and processes that it runs.

`policy.py` holds what they allow in one job. Start reading there, and then `comparisons.py`.
"""
