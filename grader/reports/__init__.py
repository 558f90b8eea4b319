"""Every way of showing `Results`. Runs in the grader, and runs no submission.

A report reads nothing but the results, so it can be made again later.

Start with `formats/`, which has one file for each output. The formats share these steps:

- `privacy` removes what a student may not see.
- `score_breakdown` lists the rows that add up to the score.
- `causes` groups the failed tests, and puts the root cause first.
- `explanations` and `differences` describe one failure, and `wording` holds shared phrases.

Pages also use `rendering`, `listings` and `highlighting`. Terminal output uses `console`.
"""
