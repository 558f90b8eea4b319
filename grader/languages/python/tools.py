"""Python needs nothing but the interpreter that runs the grader."""

TOOLS = ()
