"""One folder for each programming language. The way in is `interface.language_named`.

Most of it runs in the grader. `python/child/` and `java/jvm/` run in the sandbox, and load this
file, so it must import nothing.
"""
