"""Templates, mutants and plain pytest runs of a Python reference.

`toolkit.py` lists what the authoring commands call. From there, read:

- `template.py`, then `stubs.py`, for how a reference becomes a template;
- `mutants.py`, then `operators.py`, for how mutants are made;
- `plain_pytest.py`, for how the reference is run without the grader;
- `discovery.py`, for how `init --from` finds the solution in an existing project.

Everything runs in the grader, except `plain_pytest_main.py`, which is a script that gets a process
of its own. This package only ever sees the instructor's code, never a student's.
"""
