"""`grader gaps`: finds the inputs on which work that passes the tests is wrong.

    seeds.py        the calls that the tests make of the reference, as scripts (`scripts.py`)
    variations.py   scripts that differ a little from those
    player.py       runs scripts on one program, and notes their outcomes (`outcomes.py`)
    polls.py        compares the class's outcomes with the reference's
    shrinking.py    makes the scripts that show a difference smaller

Start reading at `command.py`, and then `search.py`, which joins these.
"""
