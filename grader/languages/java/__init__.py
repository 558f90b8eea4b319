"""Everything that is particular to Java submissions. Start reading at `language.py`.

The Java sources in `jvm/` run in the sandbox, as two programs: a compiler service, and the child
that runs a submission. The Python modules run outside it, in the grader or the test process.
`jdk.py` builds the two programs, `compiler.py` talks to the first, and `runtime.py` starts the
second. The tests themselves stay in Python.
"""
