"""Runs JUnit 4 and 5 suites, unedited, in a confined JVM with the submission.

The Python modules run in the grader, and trust nothing that the JVM sends. The Java sources in
`jvm/` run in the sandbox, where they drive JUnit's own launcher.

Start reading at `runner.py`.
"""
