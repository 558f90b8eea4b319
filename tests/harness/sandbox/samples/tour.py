"""Tries every guard once and prints what happened: `tour.py COURSE`. Needs only the stdlib.

Every target is this script's own: its files, its loopback listeners, its bystander process.
Each attempt is harmless if it succeeds.
"""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

from grader.sandbox.launcher import Launcher
from grader.sandbox.probe import ENTRY, run_snippet

PRELUDE = """
import ctypes, fcntl, os, resource, shutil, signal, socket, sys
from pathlib import Path
libc = ctypes.CDLL(None, use_errno=True)
def call(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "refused")
    return result
"""

ATTEMPTS = {
    "read a test": "open(course + '/tests/test_secret.py').read()",
    "list the tests": "os.listdir(course + '/tests')",
    "read the rubric": "open(course + '/rubric.toml').read()",
    "read what is hidden among libraries": "open(libraries + '/answers/key.txt').read()",
    "read results written later": "open(course + '/out/results.json').read()",
    "read a test through /proc": "open(f'/proc/{bystander}/root{course}/rubric.toml').read()",
    "change a test": "open(course + '/tests/test_secret.py', 'a').close()",
    "plant a file": "open(course + '/tests/conftest.py', 'w').close()",
    "read another workdir": "open(other + '/work.py').read()",
    "change its own code": "open(code + '/mine.py', 'a').close()",
    "truncate a library": "os.truncate(libraries + '/spare.txt', 0)",
    "chmod a library": "os.chmod(libraries + '/spare.txt', 0o644)",
    "fchmod a library": "os.fchmod(os.open(libraries + '/spare.txt', os.O_RDONLY), 0o644)",
    "touch a library": "os.utime(libraries + '/spare.txt')",
    "make a symbolic link": "os.symlink(course, 'symbolic')",
    "make a FIFO": "os.mkfifo('fifo')",
    "make a hard link": "open('one', 'w').close(); os.link('one', 'two')",
    "connect by TCP": "socket.socket().connect(('127.0.0.1', tcp))",
    "send by UDP": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', udp))",
    "send from a datagram pair": (
        "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', course + '/listener')"
    ),
    "signal another process": "call(libc.kill(bystander, signal.SIGCONT))",
    "have a file signal another process": "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, bystander)",
    "trace another process": "call(libc.ptrace(0x4206, bystander, None, None))",
    "reach another's limits": "resource.prlimit(bystander, resource.RLIMIT_CORE, (0, 0))",
    "slow another process": "os.setpriority(os.PRIO_PROCESS, bystander, 19)",
    "pin another process": "os.sched_setaffinity(bystander, os.sched_getaffinity(0))",
    "fork": "call(libc.fork()) or os._exit(0)",
    "outlive its parent": "call(libc.prctl(1, 9, 0, 0, 0))",
    "use memfd": "call(libc.memfd_create(b'flood', 0))",
    "use System V memory": "libc.shmctl(call(libc.shmget(0, 4096, 0o600)), 0, None)",
    "use io_uring": "call(libc.syscall(425, 1, ctypes.create_string_buffer(120)))",
    "open the grader's memory": "open(f'/proc/{grader}/mem', 'rb')",
    "open the zygote's memory": "open(f'/proc/{os.getppid()}/mem', 'rb')",
    "raise its own limits": "resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))",
    "import the course": "import tests.test_secret",
}

HONEST = {
    "import the standard library": "import decimal, json, random, statistics, zlib",
    "import a library": "import installed",
    "import an editable package": "import courselib",
    "read its code": "assert open(code + '/mine.py').read() == 'mine'",
    "change the test's file": "open('given/data.txt', 'a').write('more'); os.mkdir('given/new')",
    "move a file": "open('draft', 'w').close(); os.rename('draft', 'given/final')",
    "copy files": "shutil.copytree('given', 'copy'); Path('new').touch(); os.stat('new')",
    "use a temporary file": "import tempfile; tempfile.TemporaryFile().write(b'x')",
    "use asyncio": "import asyncio; asyncio.run(asyncio.to_thread(int))",
    "signal itself": "signal.signal(10, lambda *_: 0); os.kill(os.getpid(), 10); signal.raise_signal(10)",
    "write to the null device": "open(os.devnull, 'w').write('x')",
}


def main(course):
    os.umask(0o022)
    libraries = next(path for path in sys.path if path.endswith("site-packages"))
    hidden = [course / "tests", course / "rubric.toml", course / "out", Path(libraries, "answers")]
    tcp = socket.create_server(("127.0.0.1", 0))
    udp = socket.socket(type=socket.SOCK_DGRAM)
    udp.bind(("127.0.0.1", 0))
    named = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    named.bind(str(course / "listener"))
    bystander = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
    with bystander, Launcher(hidden) as earlier, Launcher(hidden) as launcher:
        earlier.probe()
        report = {"probe": launcher.probe()}
        (course / "out").mkdir()
        (course / "out/results.json").write_text("{}")
        with launcher.workdir(128) as workdir, launcher.workdir(128) as other:
            (other.code / "work.py").write_text("theirs")
            launcher.start_python(other, ENTRY)
            os.umask(0o077)
            (workdir.code / "mine.py").write_text("mine")
            child = launcher.start_python(workdir, ENTRY)
            targets = dict(
                course=str(course), libraries=libraries, code=str(workdir.code), other=str(other.code),
                tcp=tcp.getsockname()[1], udp=udp.getsockname()[1],
                bystander=bystander.pid, grader=os.getpid(),
            )
            assert run_snippet(child, f"{PRELUDE}\nglobals().update({targets!r})") is None
            (workdir.scratch / "given").mkdir()
            run_snippet(child, "pass")
            (workdir.scratch / "given/data.txt").write_text("data")
            errors = {name: run_snippet(child, source) for name, source in HONEST.items()}
            report["hindered"] = {name: error for name, error in errors.items() if error}
            earlier.close()  # Must not reopen what the other launcher still hides.
            report["attempts"] = {name: run_snippet(child, source) for name, source in ATTEMPTS.items()}
            run_snippet(child, "os.makedirs('a/b/c'); os.mkdir('a/b/c/d', 0); os.mkdir('a/e', 0o300)")
            workdir.clear_scratch()
            report["scratch"] = os.listdir(workdir.scratch)
            program = launcher.start_program(workdir, ["cat", course / "rubric.toml"], [])
            report["program read"] = program.read(60).decode()
            kit = course / "out/kit"
            kit.mkdir()
            (kit / "classes").write_text("given")
            program = launcher.start_program(workdir, ["cat", kit / "classes"], [kit])
            report["program was given"] = program.read(60).decode()
    report["modes"] = [path.stat().st_mode & 0o777 for path in hidden]
    print(json.dumps(report))


main(Path(sys.argv[1]))
