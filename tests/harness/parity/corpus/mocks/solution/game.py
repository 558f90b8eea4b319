import datetime
import logging
import os
import random
import time
import warnings
from pathlib import Path
from random import choice

log = logging.getLogger(__name__)
SIDES = 6


def roll():
    return random.randint(1, SIDES)


def turn():
    return roll() + roll()


def pick(items):
    return choice(items)


def shuffled(items, rng):
    items = list(items)
    rng.shuffle(items)
    return items


def pause(seconds):
    time.sleep(seconds)
    return time.time()


def year():
    return datetime.date.today().year


def player():
    return os.environ.get("PLAYER", "nobody")


def has_save():
    return os.path.exists("save.txt") and Path("other.txt").exists()


def high_score():
    with open("scores.txt") as file:
        return max(int(line) for line in file)


def announce(service, name):
    try:
        return service.send(f"{name} wins", urgent=True).status
    except ConnectionError:
        log.warning("could not announce %s", name)
        log.debug("giving up")
        return None


def old_roll():
    warnings.warn("use roll", DeprecationWarning)
    return roll()


class Board:
    def size(self):
        return 8

    def cells(self):
        return self.size() ** 2
