import subprocess
import sys

import pytest
from rainfall import longest_dry_spell, read_log


def test_blank_lines_are_skipped(tmp_path):
    log = tmp_path / "log.csv"
    log.write_text("\n2031-01-01,1\n  \n2031-01-02,2\n")
    assert read_log(str(log)) == [("2031-01-01", 1), ("2031-01-02", 2)]


@pytest.mark.parametrize(
    ("amounts", "expected"),
    [([], 0), ([0.2], 0), ([0, 5, 0, 0], 2), ([0, 0, 0, 5, 0], 3)],
    ids=["no days", "on the limit", "at the end", "longest first"],
)
def test_dry_spells(amounts, expected):
    days = [(f"2031-01-{day:02}", amount) for day, amount in enumerate(amounts, 1)]
    assert longest_dry_spell(days) == expected


def test_a_missing_file_is_reported():
    command = [sys.executable, "report.py"]
    done = subprocess.run(command, input="nowhere.csv\n", capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "Log file: There is no file nowhere.csv\n")
