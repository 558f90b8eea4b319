"""Suites in which students write the tests, and earn points for each faulty version they catch.

Each run has two confined children, and the grader passes their messages along:

    child/tests_side.py  ◄──►  relay.py  ◄──►  child/version_side.py
    the student's tests        the grader      the reference, or a faulty version

The tests never share a process or a file with a version, and are never told which one they face.
So they may report whatever they like: to pass on one version and fail on another, they must get
different answers from the two.

Start reading at `runner.py`. `trial.py` decides which runs to make, and what they prove.
"""
