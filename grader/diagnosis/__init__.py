"""Finds the mistakes behind a submission's failed tests. Runs in the grader, after scoring.

Start with `diagnoser.py`, and then `investigation.py`, which weighs the evidence. Each language's
`diagnosis/` reads the source.

    cases.py          A test with its result, and an `Explanation` of failed ones
    facts.py          What is certain without an experiment
    laboratory.py     Runs tests on an edited program, within the budget
    coverage.py       Which lines the failed tests ran, and the passed ones did not
    narrowing.py      Puts the reference's file, and then its function, in place of the student's
    repairing.py      Tries small changes to the student's own code
    places.py         Names a function where nothing names a line
"""
