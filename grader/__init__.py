"""An autograder that runs ordinary pytest suites against confined submissions."""
