"""The policy for inspecting source code, shared by all languages. Runs in the grader.

Each language parses a submission in its own `inspection` package and reports facts about it.
This package decides which facts are violations, and words the findings.

    style.py      The table of style rules. Start here, also to add a rule.
    facts.py      What a language reports about a file, for the style rules to read.
    comments.py   Which comments explain something.
    naming.py     Which names are unclear.
    structure.py  The findings and messages for a class that differs from the template's.
    forbidden.py  The findings for forbidden modules and builtins.
    findings.py   Files that could not be inspected, and the order and cap of all findings.

`grader/rubric/rules.py` lists the names of the rules, and `grader/scoring.py` deducts the points.
"""
