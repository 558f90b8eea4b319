"""Applies Linux's layers to a new process, from a plan that is worked out once."""

import contextlib
import fcntl
import functools
import os
import signal
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from grader.sandbox import entry, limits, paths
from grader.sandbox.control import READY, Order, Settings, receive
from grader.sandbox.linux import kernel, landlock, seccomp
from grader.sandbox.linux import mounts as jail


class Plan:
    """The layers that this machine has, made ready so that a forked child has little to do."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        off = settings.off
        imports = paths.settle_imports(settings.hidden)
        self.readable = [*paths.system_paths(), *imports]
        self._holes = [*settings.hidden, os.path.dirname(settings.folder)]
        self._rules: landlock.Rules | None = None
        self._filters: dict[bool, bytes] = {}
        self._jail: str | None = None
        self.layers = ["limits", "no-privileges"]

        abi = 0 if "landlock" in off else landlock.version()
        if abi:
            self._rules = landlock.Rules(abi)
            self._rules.allow(paths.carve(self.readable, self._holes), landlock.RUN)
            self._rules.allow(sys.path, landlock.LIST)  # Importing lists even a carved folder.
            self._rules.allow(paths.DEVICES, landlock.WRITE)
            self.layers.append("landlock")
        if "seccomp" not in off and seccomp.available():
            for may_exec in (False, True):
                self._filters[may_exec] = seccomp.assemble(
                    os.uname().machine, may_exec=may_exec, may_truncate=abi >= 3
                )
            self.layers.append("seccomp")
        if "uid" not in off and _may_change_uid():
            self._plan_uid([*imports, os.__file__, __file__])

    def _plan_uid(self, needed: list[str]) -> None:
        folder = self._settings.folder
        if not all(paths.open_to_others(path, by_its_parents=False) for path in needed):
            return
        if "mount" not in self._settings.off:
            with contextlib.suppress(OSError):
                self._jail = jail.build(self.readable, folder, self._holes)
        if self._jail:
            self.layers += ["uid", "mount"]
            if self._rules:  # There, a carved folder is a new one.
                self._rules.allow([self._jail + path for path in sys.path], landlock.LIST)
        elif paths.passable(folder) and all(paths.passable(os.path.dirname(p)) for p in needed):
            self.layers.append("uid")

    def become(self, order: Order, fds: list[int], parent: int) -> NoReturn:
        """Turn this new process into the child. `fds`: its input, its output, its status pipe."""
        status = fds[2]
        try:
            function = entry.load(order.entry) if order.entry else None
            self._confine(order, parent)
            copies = [fcntl.fcntl(fd, fcntl.F_DUPFD, 6) for fd in fds]
            for fd, target in zip(copies, (3, 4, 5) if function else (0, 1, 5), strict=True):
                os.dup2(fd, target, inheritable=target < 2)
            status = 5
            os.closerange(6, max(map(int, os.listdir("/proc/self/fd"))) + 1)
            limits.limit_process(own_uid=order.uid is not None)
            if function:
                limits.limit_python(order.memory_mb)
                if self._filters:
                    _let_files_be_copied(order.scratch)
                else:
                    entry.discourage_processes()
            else:
                os.closerange(3, 5)
                signal.signal(signal.SIGPIPE, signal.SIG_DFL)
            os.write(status, READY)
            if not function:
                os.execv(order.argv[0], order.argv)
            os.close(status)
        except BaseException as error:
            with contextlib.suppress(OSError):
                os.write(status, f"{type(error).__name__}: {error}".encode(errors="replace"))
            os._exit(1)
        entry.run(function, 3, 4)

    def _confine(self, order: Order, parent: int) -> None:
        os.setsid()
        # When the machine runs out of memory, the child goes before the grader.
        with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "wb", 0) as file:
            file.write(b"1000")
        extra = [*paths.program_paths(), *order.readable] if order.argv else []
        if self._rules:
            self._rules.allow(paths.carve(extra, self._holes), landlock.RUN)
            self._rules.allow([order.code, "/proc/self"], landlock.READ)
            self._rules.allow([order.scratch], landlock.WRITE)
        if order.uid is not None:
            if self._jail and extra:
                os.chroot(jail.build(self.readable + extra, self._settings.folder, self._holes))
            elif self._jail:
                os.chroot(self._jail)
            os.setgroups([])
            os.setresgid(order.uid, order.uid, order.uid)
            os.setresuid(order.uid, order.uid, order.uid)
        entry.move_in(order)
        kernel.prctl(kernel.SET_NO_NEW_PRIVS, 1)
        kernel.drop_capabilities()
        kernel.prctl(kernel.SET_DUMPABLE, 0)
        kernel.prctl(kernel.SET_PDEATHSIG, signal.SIGKILL)  # A change of uid would clear it.
        if os.getppid() != parent:
            raise ProcessLookupError("the grader has ended")
        if self._rules:
            self._rules.enforce()
        if self._filters:
            seccomp.enforce(self._filters[bool(order.argv)])


def _may_change_uid() -> bool:
    """Root may lack the capabilities, or be the only user of its namespace."""
    needed = 0b11101011  # CHOWN, DAC_OVERRIDE, FOWNER, KILL, SETGID, SETUID
    try:
        with open("/proc/self/status", "rb") as file:
            held = int(file.read().partition(b"CapEff:")[2].split()[0], 16)
    except (OSError, IndexError):
        return False
    return os.geteuid() == 0 and held & needed == needed and bool(spare_uids())


@functools.cache
def spare_uids() -> range:
    """Ids that no account is likely to have, among those that this user namespace maps."""
    try:
        with open("/proc/self/uid_map") as file:
            mapped = [[int(word) for word in line.split()] for line in file]
    except OSError:
        mapped = [[0, 0, 1 << 32]]
    for ids in (range(0x70000000, 0x7F000000), range(60600, 65500)):
        if any(first <= ids.start and ids.stop <= first + count for first, _, count in mapped):
            return ids
    return range(0)


def _let_files_be_copied(scratch: str) -> None:
    """Skip changes of mode and time inside scratch, where the filter would make them fail.

    A filter cannot see paths, so it refuses them all, and `shutil.copy` would raise.
    """

    def lenient(call: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(call)
        def change(path: Any, *arguments: Any, **options: Any) -> None:
            try:
                call(path, *arguments, **options)
            except PermissionError:
                name = f"/proc/self/fd/{path}" if isinstance(path, int) else os.fsdecode(path)
                if not paths.within(os.path.realpath(name), scratch):
                    raise
                os.stat(path)  # `Path.touch` counts on the error for a missing file.

        return change

    for name in ("chmod", "utime"):
        setattr(os, name, lenient(getattr(os, name)))
    # Python 3.10's pathlib keeps its own reference.
    if accessor := getattr(sys.modules.get("pathlib"), "_NormalAccessor", None):
        accessor.chmod = staticmethod(os.chmod)


def main(parent: str, *fds: str) -> NoReturn:
    """Become a child in a new interpreter, where forking is switched off."""
    settings, order = receive(0)
    entry.silence(0)
    Plan(Settings(*settings)).become(Order(*order), [int(fd) for fd in fds], int(parent))
