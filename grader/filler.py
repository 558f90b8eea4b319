"""Messages that a `Failure` has only because it must have one. Reports leave them out."""

WRONG_RESULT = "The result is not what the test expects."
UNMET_CONDITION = "The test's condition does not hold."
FILLERS = (WRONG_RESULT, UNMET_CONDITION)
