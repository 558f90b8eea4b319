"""`grader similarity`: ranks the pairs of a class by how alike their code is.

It runs in the grader, and runs no student code. Start reading at `compare.similarity`, which takes
these steps:

1. `assignment_detection.py` finds the assignment, if any, whose template is starter code.
2. `corpus.py` reads each student's source files, less those that `handed_out.py` recognises.
3. `ngrams.py` tokenizes them, removes the starter code, and hashes the n-grams of what is left.
4. `scores.py` scores each pair by the n-grams that it shares, the rare ones counting most.
5. `ranking.py` puts the pairs in order.
6. `page.py` shows the top pairs side by side, with the matching lines that `matches.py` finds.

The package is not named `similarity`, which would hide the function that `grader` exports.
"""
