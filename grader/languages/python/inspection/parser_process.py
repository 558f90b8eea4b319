"""A helper process that parses untrusted source under limits, to learn whether that is safe."""

import atexit
import contextlib
import marshal
import subprocess
import sys
import threading

from grader.errors import GraderError

_WALL_SECONDS = 120
_REUSE_BYTES = 50_000
"""After a larger request the process is replaced, so that every submission has the same memory."""

# For each request, the program prints `ready`, and then a result and the nodes left for each file.
# It has 400 MB of memory, and 4 CPU seconds for a request. It is tiny so that it starts quickly.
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
            if len(nodes) <= budget:
                result = "valid"
                budget -= len(nodes)
            else:
                result = "too-complex"
        except (SyntaxError, ValueError):
            result = "invalid"
        except (RecursionError, MemoryError):
            result = "too-complex"
        nodes = node = value = child = None
        print(result, budget, flush=True)
"""


class ParserProcess:
    """The grader's handle on the helper process. Threads take turns to use it.

    The process starts when it is first needed. It is kept for the next submission only if all the
    files were valid and small, so that one submission cannot affect the result of another.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._process: subprocess.Popen[bytes] | None = None
        atexit.register(self.close)

    def try_files(self, sources: list[bytes], budget: int) -> list[str]:
        """Return a line for each source, with its result and the nodes left in `budget`.

        If a source ends the process, there is no line for it or for those after it.
        """
        with self._lock:
            for _ in range(2):  # a process that was kept may have been killed since
                lines = []
                try:
                    lines = self._ask(sources, budget)
                finally:
                    all_valid = sum(line.startswith("valid") for line in lines) == len(sources)
                    if not all_valid or sum(map(len, sources)) > _REUSE_BYTES:
                        self.close()
                if lines:
                    return lines[1:]  # the first is `ready`
        raise GraderError("Python did not start, so the submission's source was not read.")

    def _ask(self, sources: list[bytes], budget: int) -> list[str]:
        if self._process is None:
            self._process = _start()
        process = self._process
        assert process.stdin and process.stdout
        wall_timer = threading.Timer(_WALL_SECONDS, process.kill)
        wall_timer.start()
        try:
            with contextlib.suppress(OSError):  # reading shows that it has gone
                process.stdin.write(marshal.dumps((sources, budget)))
                process.stdin.flush()
            lines = [process.stdout.readline() for _ in range(1 + len(sources))]
        finally:
            wall_timer.cancel()
        return [line.decode() for line in lines if line.endswith(b"\n")]

    def close(self) -> None:
        with self._lock:
            process = self._process
            self._process = None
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


PARSER_PROCESS = ParserProcess()
