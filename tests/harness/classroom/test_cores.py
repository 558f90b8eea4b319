"""Which core each job gets."""

import os

import pytest

from grader.classroom.jobs.cores import choose_cores
from grader.languages.interface import language_named

pytestmark = [
    pytest.mark.quick,
    pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="Only Linux can do this."),
]
PYTHON, JAVA = language_named("python"), language_named("java")


def test_each_job_of_a_large_class_gets_a_core_of_its_own():
    cores = os.sched_getaffinity(0)
    assert set(choose_cores(len(cores), 100 * len(cores), PYTHON)) == cores


def test_the_system_chooses_for_a_small_class_for_java_and_for_more_jobs_than_cores():
    many = len(os.sched_getaffinity(0)) + 1
    assert choose_cores(1, 3, PYTHON) == choose_cores(1, 100, JAVA) == [None]
    assert choose_cores(many, 100 * many, PYTHON) == [None] * many
