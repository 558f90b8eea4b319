"""The whole way, in a fresh virtual environment, by the kit's README and the students' guide."""

import json
import os
import zipfile

from courses import ROOT, run_grader
from kits import QUICK_PIP, run_page, shell, shell_blocks, solve, unpack


def test_a_new_student_checks_solves_zips_and_gets_100(tmp_path):
    run_page("kit", tmp_path)
    kit = unpack(tmp_path / "kit.zip", tmp_path / "home work")
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment |= {"GRADER_CACHE": str(tmp_path / "no cache"), **QUICK_PIP}

    [install_and_check] = shell_blocks(kit / "README.md")
    first = shell(install_and_check, kit, environment)
    assert first.returncode == 1, first.stdout
    assert "Start here: set.py:19  `Set.__init__` is not written yet" in first.stdout
    assert "Hidden tests, worth 48 points more" in first.stdout

    solve(kit, "cribbage")
    [guide] = shell_blocks(ROOT / "docs/students.md")
    second = shell(f"source .venv/bin/activate\n{guide}", kit, environment)
    assert second.returncode == 0, second.stdout
    assert "38 tests passed, and no rule is broken." in second.stdout
    assert "38 passed in" in second.stdout
    with zipfile.ZipFile(kit / "submission.zip") as archive:
        assert sorted(archive.namelist()) == ["counter.py", "power_set.py", "set.py"]

    with zipfile.ZipFile(tmp_path / "whole.zip", "w") as archive:
        for path in kit.rglob("*"):
            if path.is_file():
                archive.write(path, path.relative_to(tmp_path))
    for handed_in in (kit / "submission.zip", tmp_path / "whole.zip"):
        graded = run_grader("grade", handed_in, "--out", tmp_path / "out", "--json", cwd=ROOT)
        results = json.loads(graded.stdout)
        assert (results["score"], results["findings"]) == (100, [])
