"""The rubric: its keys, and reading it."""
