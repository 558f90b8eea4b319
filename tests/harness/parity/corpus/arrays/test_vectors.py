import numpy as np
import pytest
from vectors import first_row, noisy, scale, unit

VECTOR = np.array([3.0, 4.0])


def test_a_column_is_changed_in_place():
    grid = np.ones((2, 2))
    scale(grid[:, 0], np.int64(3))
    scale(VECTOR, 0)
    assert grid.tolist() == [[3, 1], [3, 1]]


def test_the_argument_is_left_alone():
    assert unit(VECTOR) == pytest.approx(np.array([0.6, 0.8]))
    np.testing.assert_array_equal(VECTOR, [3, 4])


def test_a_row_is_a_copy():
    grid = np.zeros((2, 2))
    first_row(grid)[0] = 1
    assert not grid.any()


def test_the_seed_is_shared():
    np.random.seed(1)
    drawn = np.random.rand(3)
    np.random.seed(1)
    total = noisy(np.sin, 2)
    assert type(total) is np.float64 and total == np.sin(drawn[:2]).sum()
    assert np.random.rand() == drawn[2]
