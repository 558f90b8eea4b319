"""Inspects Python source for the rubric's structure, style and forbidden tables.

It runs in the grader, and never runs student code. `grader.inspection` holds the policy that all
languages share. Start reading at `review.py`.

    parsing.py, parser_process.py    Parsing untrusted source safely
    source.py, program.py            One file's scopes; what a name means across files
    outline.py, methods.py           A class's members, and a method's signature
    spec.py, annotations.py          What the template requires
    usage.py, observations.py        How the source uses fields; what the live objects showed
    structure.py, method_check.py,   Comparing classes and functions with the template's
      fields.py, comparison.py
    style.py, definitions.py,        The facts that the style rules read
      naming.py, layout.py, linting.py
    forbidden.py                     Uses of forbidden modules and builtins
"""
