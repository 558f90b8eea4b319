"""The process that parses untrusted source under limits. It is kept while the work is ordinary."""

import atexit
import contextlib
import marshal
import subprocess
import sys
import threading

from grader.errors import GraderError

_WALL_SECONDS = 120
_ORDINARY_BYTES = 50_000
"""After more, the process is replaced, so that no submission has less memory than another."""

_PROGRAM = """
import _ast, _signal, marshal, sys, time
def limit(name, soft, hard=None):
    try:
        import resource
        kind = getattr(resource, name)
        resource.setrlimit(kind, (soft, resource.getrlimit(kind)[1] if hard is None else hard))
        _signal.signal(_signal.SIGXCPU, _signal.SIG_DFL)
    except (ImportError, OSError, ValueError):
        pass
limit("RLIMIT_CORE", 0, 0)
limit("RLIMIT_AS", 400 << 20, 400 << 20)
while True:
    sources, budget = marshal.load(sys.stdin.buffer)
    limit("RLIMIT_CPU", round(time.process_time()) + 4)
    print("ready", flush=True)
    for source in sources:
        try:
            nodes = [compile(source, "", "exec", _ast.PyCF_ONLY_AST)]
            for node in nodes:
                for field in node._fields:
                    value = getattr(node, field, None)
                    for child in value if type(value) is list else [value]:
                        if isinstance(child, _ast.AST) and child._fields:
                            nodes.append(child)
            verdict = "sound" if len(nodes) <= budget else "excessive"
            budget -= len(nodes) * (verdict == "sound")
        except (SyntaxError, ValueError):
            verdict = "broken"
        except (RecursionError, MemoryError):
            verdict = "excessive"
        nodes = node = value = child = None
        print(verdict, budget, flush=True)
"""


class _Trial:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._process: subprocess.Popen[bytes] | None = None
        atexit.register(self.close)

    def judge(self, sources: list[bytes], budget: int) -> list[str]:
        """A verdict and the nodes left in `budget` for each source, until one ends the process."""
        with self._lock:
            for _ in range(2):  # a process that was kept may have been killed since
                lines = []
                try:
                    lines = self._ask(sources, budget)
                finally:
                    sound = sum(line.startswith("sound") for line in lines) == len(sources)
                    if not sound or sum(map(len, sources)) > _ORDINARY_BYTES:
                        self.close()
                if lines:
                    return lines[1:]
        raise GraderError("Python did not start, so the submission's source was not read.")

    def _ask(self, sources: list[bytes], budget: int) -> list[str]:
        process = self._process = self._process or _start()
        assert process.stdin and process.stdout
        backstop = threading.Timer(_WALL_SECONDS, process.kill)
        backstop.start()
        try:
            with contextlib.suppress(OSError):  # reading shows that it has gone
                process.stdin.write(marshal.dumps((sources, budget)))
                process.stdin.flush()
            lines = [process.stdout.readline() for _ in range(1 + len(sources))]
        finally:
            backstop.cancel()
        return [line.decode() for line in lines if line.endswith(b"\n")]

    def close(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        if process is not None:
            with contextlib.suppress(OSError), process:
                process.kill()


def _start() -> "subprocess.Popen[bytes]":
    try:
        return subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
    except OSError as error:
        raise GraderError(f"Cannot start Python to read the submission: {error}") from error


TRIAL = _Trial()
