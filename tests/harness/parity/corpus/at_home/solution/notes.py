import logging
import pickle
import sys
import warnings
from array import array
from sys import stdin

OUT = sys.stdout
log = logging.getLogger("notes")


class Printer:
    def __init__(self):
        self.stream = sys.stdout

    def show(self, text):
        print(text, file=self.stream)


def greet():
    print("hello", file=sys.stdout)


def ask():
    return sys.stdin.readline() if stdin else ""


def complain():
    log.warning("empty")


def load(file):
    return pickle.load(file)


def fill(file):
    numbers = array("b", [0, 0, 0])
    file.readinto(numbers)
    return list(numbers)


def save(file):
    file.write(memoryview(b"abc")[1:])


def pairs(text):
    return (pair for pair in zip(text, text))


def quiet():
    return warnings is not None
