import inspect
import math
import sys
from datetime import date, datetime, timezone
from decimal import Decimal
from fractions import Fraction

import calc
import pytest
from calc import LIMIT, PRIMES, UNITS, clamp, mean


def test_constants():
    assert (LIMIT, PRIMES, UNITS) == (100, [2, 3, 5, 7], {"km": 1000, "m": 1})


def test_a_constant_can_be_changed():
    PRIMES.append(11)
    assert calc.PRIMES[-1] == 11


def test_a_constant_is_as_new():
    assert len(PRIMES) == 4


@pytest.mark.parametrize("values, expected", [([1, 2], 1.5), ([0.1, 0.2, 0.3], 0.2), ((4,), 4)])
def test_mean(values, expected):
    assert mean(values) == pytest.approx(expected)


def test_mean_is_a_float():
    assert type(mean([2, 2])) is float


def test_mean_of_nothing():
    with pytest.raises(ValueError, match="no values") as caught:
        mean([])
    assert caught.type is ValueError
    assert caught.value.args == ("no values",)


def test_keywords():
    assert [clamp(500), clamp(5, high=3), clamp(value=-1, low=2)] == [100, 3, 2]
    with pytest.raises(TypeError):
        clamp(1, 2, 3)


def test_huge_integer():
    sys.setrecursionlimit(10_000)
    assert calc.factorial(3000) == math.factorial(3000)


def test_deep_recursion():
    assert calc.factorial(800) == math.factorial(800)


def test_too_deep_recursion():
    with pytest.raises(RecursionError):
        calc.factorial(5000)


def test_deep_value():
    nested = []
    for _ in range(700):
        nested = [nested]
    assert calc.depth(nested) == 701


@pytest.mark.parametrize("attempt", range(3))
def test_module_state_is_fresh(attempt):
    assert calc.tick() == 1
    assert calc.calls == 1


def test_approx_of_a_tuple():
    assert calc.roots(1, 0, -2) == pytest.approx((-(2**0.5), 2**0.5))


def test_a_real_bool():
    assert calc.is_prime(7) is True
    assert calc.is_prime(1) is False


def test_exact_numbers():
    assert str(calc.with_tax(Decimal("9.99"))) == "11.99"
    assert calc.harmonic(3) == Fraction(11, 6)


def test_dates():
    assert calc.due(date(2024, 2, 28), 2) == date(2024, 3, 1)
    assert calc.epoch(60) == datetime(1970, 1, 1, 0, 1, tzinfo=timezone.utc)


def test_a_date_is_a_date():
    assert isinstance(calc.due(date(2024, 1, 1), 1), date)


def test_oddities():
    infinity, nan, zero, *rest = calc.oddities()
    assert math.isinf(infinity) and math.isnan(nan) and math.copysign(1, zero) == -1
    assert rest == [2 + 3j, b"\x00\xff", range(1, 9, 2), "é\U0001f600"]


def test_introspection():
    assert callable(mean) and inspect.isfunction(mean)
    assert (mean.__name__, mean.__doc__) == ("mean", "The arithmetic mean.")
    assert list(inspect.signature(clamp).parameters) == ["value", "low", "high"]
    assert inspect.signature(calc.first).parameters["default"].annotation is int
    assert "mean" in dir(calc) and not hasattr(calc, "median")
    assert "mean" in dict(inspect.getmembers(calc, inspect.isfunction))


def test_source():
    assert inspect.getsource(calc.factorial).count("factorial(") == 2
    assert "import numpy" not in inspect.getsource(calc)


def test_import_inside_a_test():
    from calc import is_prime

    assert [n for n in range(12) if is_prime(n)] == [2, 3, 5, 7, 11]
