"""Inspects Java source for the rubric's structure, style and forbidden tables. Runs in the grader.

The JDK's own parser makes the syntax trees, and no student code runs. `grader.inspection` holds
the policy that all languages share. Start reading at `review.py`.

    source.py                       One parsed file
    structure.py, fields.py,        Comparing classes with the template's
      methods.py, comparison.py
    outline.py, types.py            A class's members, and their types
    style.py, naming.py, layout.py  The facts that the style rules read
    forbidden.py                    Uses of forbidden classes and methods
"""
