import numpy as np


def unit(vector):
    return vector / np.linalg.norm(vector)


def scale(array, factor):
    array *= factor


def first_row(grid):
    return grid[0].copy()


def noisy(function, count):
    return function(np.random.rand(count)).sum()
