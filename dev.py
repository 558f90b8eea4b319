#!/usr/bin/env python3
"""Run the grader or its checks from a checkout, setting up `.venv` on first use.

python3 dev.py test [PYTEST ARGUMENTS]    the test suite; with `-m quick`, a minute of it
python3 dev.py lint                       Ruff, mypy and the import rules
python3 dev.py ANYTHING ELSE              the `grader` command
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(BIN / "python")


def install(extras: str) -> None:
    """Install the checkout into `.venv`, unless this `pyproject.toml` already was."""
    stamp = VENV / f"installed{extras}"
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if stamp.exists() and stamp.read_text() == digest:
        return
    print(f"Setting up {VENV} ...", file=sys.stderr)
    venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "--editable", f".{extras}"], cwd=ROOT):
        sys.exit("pip could not install the project; its message is above.")
    stamp.write_text(digest)


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["test"]:
        install("[dev]")
        workers = str((os.cpu_count() or 1) + 1)  # one more, because many tests wait
        return subprocess.call([PYTHON, "-m", "pytest", "-n", workers, *arguments[1:]], cwd=ROOT)
    if arguments == ["lint"]:
        install("[dev]")
        checks = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"])
        return max(subprocess.call([BIN / tool, *rest], cwd=ROOT) for tool, *rest in checks)
    install("")
    return subprocess.call([PYTHON, "-m", "grader", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
