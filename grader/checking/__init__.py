"""A student's self-check: the visible suites and every rule. Runs in the grader.

Start with `checker`, which runs a check. `discovery` finds the work and its rubric, `visible`
takes the hidden suites out of an assignment, and `kit_integrity` notices edited tests. The others
each serve an option of `grader check`: `selection` (-k), `watching` (--watch), `handin` (--zip).
"""
