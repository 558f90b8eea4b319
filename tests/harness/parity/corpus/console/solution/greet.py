import argparse
import csv
import json
import sys
from pathlib import Path


def ask_age():
    while True:
        answer = input("Age? ")
        if answer.isdigit():
            return int(answer)
        print("Try again", file=sys.stderr)


def read_scores(path):
    with open(path, newline="") as file:
        return {row["name"]: int(row["score"]) for row in csv.DictReader(file)}


def count_lines(file):
    return sum(1 for _ in file)


def save(data, path):
    Path(path).write_text(json.dumps(data))
    return Path(path)


def report(scores, file=None):
    for name in scores:
        print(name, scores[name], sep=": ", file=file)


def stop_words():
    return (Path(__file__).parent / "stop.txt").read_text().split(), open("stop.txt").read().split()


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--times", type=int, default=1)
    times = parser.parse_args().times
    name = input("Name? ")
    if not name:
        sys.exit(3)
    print(f"Hello, {name}!\n" * times, end="")


if __name__ == "__main__":
    main()
