import math
import sys
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction

LIMIT = 100
PRIMES = [2, 3, 5, 7]
UNITS = {"km": 1000, "m": 1}
calls = 0


def mean(values):
    """The arithmetic mean."""
    if not values:
        raise ValueError("no values")
    return sum(values) / len(values)


def clamp(value, low=0, *, high=LIMIT):
    return max(low, min(value, high))


def factorial(n):
    return 1 if n < 2 else n * factorial(n - 1)


def depth(nested):
    return 1 + depth(nested[0]) if nested else 1


def tick():
    global calls
    calls += 1
    return calls


def roots(a, b, c):
    root = math.sqrt(b * b - 4 * a * c)
    return (-b - root) / (2 * a), (-b + root) / (2 * a)


def is_prime(n):
    return n > 1 and all(n % d for d in range(2, n))


def with_tax(price):
    return (price * Decimal("1.20")).quantize(Decimal("0.01"))


def harmonic(n):
    return sum(Fraction(1, k) for k in range(1, n + 1))


def due(day, days):
    return day + timedelta(days=days)


def epoch(seconds):
    return datetime.fromtimestamp(seconds, timezone.utc)


def oddities():
    return float("inf"), float("nan"), -0.0, 2 + 3j, b"\x00\xff", range(1, 9, 2), "é\U0001f600"


def first(items: list[int], default: int = 0) -> int:
    return items[0] if items else default
