"""Package a course, and unpack the zip as its user would."""

import os
import re
import shlex
import subprocess
import sysconfig
import zipfile

from courses import ROOT

import grader

# Compiling every dependency is most of an install, so compile only what is imported, and once.
QUICK_PIP = {"PIP_COMPILE": "0", "PYTHONDONTWRITEBYTECODE": ""}


def unpack(archive, folder):
    """With its modes, as `unzip` does."""
    with zipfile.ZipFile(archive) as opened:
        for member in opened.infolist():
            opened.extract(member, folder)
            (folder / member.filename).chmod(member.external_attr >> 16 & 0o777)
    return folder


def unpacked_kit(rubric, folder, **options):
    grader.package("student", folder.with_suffix(".zip"), rubric=rubric, **options)
    return unpack(folder.with_suffix(".zip"), folder)


def solve(kit, assignment):
    for file in (ROOT / "reference" / assignment).glob("*.*"):
        (kit / file.name).write_bytes(file.read_bytes())


def shell_blocks(page):
    return re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)


def run_page(name, out):
    """Run the commands of a page of the docs in the checkout, with `out` in place of `out/`."""
    script = "\n".join(shell_blocks(ROOT / f"docs/{name}.md"))
    environment = {**os.environ, "PATH": f"{sysconfig.get_path('scripts')}:{os.environ['PATH']}"}
    environment.pop("GITHUB_STEP_SUMMARY", None)
    done = shell(script.replace(" out/", f" {shlex.quote(str(out))}/"), ROOT, environment)
    assert done.returncode == 0, done.stdout
    return done.stdout


def shell(script, cwd, env=None):
    """Standard error is joined to standard output."""
    return subprocess.run(
        ["bash", "-ec", script],
        cwd=cwd,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
