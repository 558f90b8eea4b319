"""Applies Linux's layers to a new process. Prepared in the zygote, and applied in the child.

The order of the steps matters: most of them give up a right that an earlier one needs.
"""

import contextlib
import fcntl
import functools
import os
import signal
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from grader.sandbox import entry, limits, paths
from grader.sandbox.control import READY, ChildSpec, LauncherSettings, receive
from grader.sandbox.linux import kernel, landlock, mounts, seccomp, stand_ins

# The descriptors that a child keeps. A program has its input and output on 0 and 1 instead.
_INPUT_FD = 3
_OUTPUT_FD = 4
_STATUS_FD = 5
_FIRST_UNUSED_FD = 6

_UID_CAPABILITIES = 0b11101011  # CHOWN, DAC_OVERRIDE, FOWNER, KILL, SETGID, SETUID
_SPARE_UID_RANGES = (range(0x70000000, 0x7F000000), range(60600, 65500))


class Confinement:
    """The layers that this machine has, prepared so that a forked child has little left to do.

    The zygote makes one, which confines nothing yet. Each forked process then calls
    `become_child` on its own copy, so the rules that one child adds never reach the next.

    `layers` names the layers in use, and `readable` lists what every child may read. A layer that
    the machine lacks is left out, but a layer in use that fails stops the child from starting.
    """

    def __init__(self, settings: LauncherSettings) -> None:
        self._settings = settings
        off = settings.off
        imports = paths.restrict_imports(settings.hidden)
        self.readable = [*paths.system_paths(), *imports]
        self._excluded = [*settings.hidden, os.path.dirname(settings.folder)]
        self._rules: landlock.Ruleset | None = None
        self._filters: dict[bool, bytes] = {}  # By whether the child may call `exec`.
        self._private_root: str | None = None
        self.layers = ["limits", "no-privileges"]

        abi = 0 if "landlock" in off else landlock.version()
        self._cannot_move_files = 0 < abi < landlock.FIRST_THAT_MOVES
        if abi:
            self._rules = landlock.Ruleset(abi)
            self._rules.allow(paths.exclude_paths(self.readable, self._excluded), landlock.RUN)
            # Importing must list a folder, even one that has something hidden in it.
            self._rules.allow(sys.path, landlock.LIST)
            self._rules.allow(paths.DEVICES, landlock.WRITE)
            self.layers.append("landlock")
        if "seccomp" not in off and seccomp.available():
            for may_exec in (False, True):
                self._filters[may_exec] = seccomp.assemble(
                    os.uname().machine, may_exec=may_exec, may_truncate=abi >= 3
                )
            self.layers.append("seccomp")
        if "uid" not in off and _may_change_uid():
            self._prepare_uid([*imports, os.__file__, __file__])

    def _prepare_uid(self, needed: list[str]) -> None:
        """Add the uid and mount layers, provided that another uid can read the `needed` paths."""
        folder = self._settings.folder
        if not all(paths.others_can_read(path, check_parents=False) for path in needed):
            return
        if "mount" not in self._settings.off:
            with contextlib.suppress(OSError):
                self._private_root = mounts.build_tree(self.readable, folder, self._excluded)
        if self._private_root:
            self.layers += ["uid", "mount"]
            # In the private tree, a folder that is shown only in part is a new folder.
            if self._rules:
                self._rules.allow([self._private_root + path for path in sys.path], landlock.LIST)
        else:
            # In the real tree, the uid must also be able to reach everything.
            folders = [folder, *map(os.path.dirname, needed)]
            if all(map(paths.others_can_enter, folders)):
                self.layers.append("uid")

    def become_child(self, spec: ChildSpec, fds: list[int], parent: int) -> NoReturn:
        """Confine this new process, and run what `spec` names.

        `fds` are its input, its output, its status pipe and any standard streams. The status pipe
        gets `READY`, or the reason for a failure, and is closed before any untrusted code runs.
        """
        status = fds[2]
        try:
            function = None
            if spec.entry:
                function = entry.load(spec.entry)
            self._confine(spec, parent)
            if function:
                _move_descriptors(fds, (_INPUT_FD, _OUTPUT_FD, _STATUS_FD, 0, 1, 2)[: len(fds)])
            elif streams := fds[3:]:
                _move_descriptors([*streams, status], (0, 1, 2, _STATUS_FD))
            else:
                _move_descriptors(fds, (0, 1, _STATUS_FD))
            status = _STATUS_FD
            highest_fd = max(map(int, os.listdir("/proc/self/fd")))
            os.closerange(_FIRST_UNUSED_FD, highest_fd + 1)
            limits.limit_process(own_uid=spec.uid is not None)
            if not function:
                _exec_program(spec.argv)
            self._restrict_python(spec)
            os.write(status, READY)
            os.close(status)
        except BaseException as error:
            with contextlib.suppress(OSError):
                os.write(status, f"{type(error).__name__}: {error}".encode(errors="replace"))
            os._exit(1)
        entry.run(function, _INPUT_FD, _OUTPUT_FD)

    def _restrict_python(self, spec: ChildSpec) -> None:
        limits.limit_python(spec.memory_mb)
        stand_ins.use_thread_semaphores()
        if self._filters:
            stand_ins.explain_refusals()
            _let_files_be_copied(os.path.dirname(spec.scratch))
        else:
            entry.discourage_processes()
        if self._cannot_move_files:
            from grader.sandbox.linux.moving import move_by_copying

            move_by_copying()

    def _confine(self, spec: ChildSpec, parent: int) -> None:
        """Apply every layer but the resource limits. None of this can be undone."""
        os.setsid()
        # When the machine runs out of memory, the child goes before the grader.
        with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "wb", 0) as file:
            file.write(b"1000")
        extra = []
        if spec.argv:
            extra = [*paths.program_paths(), *spec.readable]
        if self._rules:
            self._rules.allow(paths.exclude_paths(extra, self._excluded), landlock.RUN)
            self._rules.allow([spec.code, "/proc/self"], landlock.READ)
            self._rules.allow([spec.scratch], landlock.WRITE)
            if spec.writes_code:
                self._rules.allow([spec.code], landlock.WRITE)
        if spec.uid is not None:
            self._enter_private_root(extra)
            os.setgroups([])
            os.setresgid(spec.uid, spec.uid, spec.uid)
            os.setresuid(spec.uid, spec.uid, spec.uid)
        entry.enter_scratch(spec)
        kernel.prctl(kernel.SET_NO_NEW_PRIVS, 1)
        kernel.drop_capabilities()
        kernel.prctl(kernel.SET_DUMPABLE, 0)
        kernel.prctl(kernel.SET_PDEATHSIG, signal.SIGKILL)  # A change of uid would clear it.
        if os.getppid() != parent:  # It died too early for that signal to come.
            raise ProcessLookupError("the grader has ended")
        if self._rules:
            self._rules.enforce()
        if self._filters:
            seccomp.enforce(self._filters[bool(spec.argv)])

    def _enter_private_root(self, extra: list[str]) -> None:
        """Apply the mount layer, if it is in use. `extra` paths need a tree of their own."""
        if not self._private_root:
            return
        root = self._private_root
        if extra:
            root = mounts.build_tree(self.readable + extra, self._settings.folder, self._excluded)
        os.chroot(root)


def _move_descriptors(fds: list[int], targets: tuple[int, ...]) -> None:
    """Give each of `fds` its number in `targets`. Only 0, 1 and 2 stay open across `exec`."""
    # They are copied out of the way first, because one may already have another's number.
    copies = [fcntl.fcntl(fd, fcntl.F_DUPFD, _FIRST_UNUSED_FD) for fd in fds]
    for fd, target in zip(copies, targets, strict=True):
        os.dup2(fd, target, inheritable=target <= 2)


def _exec_program(argv: list[str]) -> NoReturn:
    """Replace this process. If that fails, the status pipe is still open to say why."""
    os.closerange(_INPUT_FD, _STATUS_FD)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and `exec` would keep that.
    os.write(_STATUS_FD, READY)
    os.execv(argv[0], argv)


def _may_change_uid() -> bool:
    """Whether children can get their own uid. Even root may lack the capabilities or the uids."""
    try:
        with open("/proc/self/status", "rb") as file:
            held = int(file.read().partition(b"CapEff:")[2].split()[0], 16)
    except (OSError, IndexError):
        return False
    has_capabilities = held & _UID_CAPABILITIES == _UID_CAPABILITIES
    return os.geteuid() == 0 and has_capabilities and bool(spare_uids())


@functools.cache
def spare_uids() -> range:
    """Ids that no account is likely to have, among those that this user namespace maps."""
    try:
        with open("/proc/self/uid_map") as file:
            mapped = [list(map(int, line.split())) for line in file]
    except OSError:
        mapped = [[0, 0, 1 << 32]]  # Without user namespaces, every uid is mapped.
    for ids in _SPARE_UID_RANGES:
        for first, _, count in mapped:
            if first <= ids.start and ids.stop <= first + count:
                return ids
    return range(0)


def _let_files_be_copied(workdir: str) -> None:
    """Skip changes of mode and time in the workdir, where the filter would make them fail.

    A filter cannot see paths, so it refuses them all, and `shutil.copy` would raise.
    """

    def ignoring_refusals(call: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(call)
        def change(path: Any, *arguments: Any, **options: Any) -> None:
            try:
                call(path, *arguments, **options)
            except PermissionError:
                name = f"/proc/self/fd/{path}" if isinstance(path, int) else os.fsdecode(path)
                if not paths.within(os.path.realpath(name), workdir):
                    raise
                os.stat(path)  # `Path.touch` counts on the error for a missing file.

        return change

    for name in ("chmod", "utime"):
        setattr(os, name, ignoring_refusals(getattr(os, name)))
    # Python 3.10's pathlib keeps its own reference.
    accessor = getattr(sys.modules.get("pathlib"), "_NormalAccessor", None)
    if accessor:
        accessor.chmod = staticmethod(os.chmod)


def main(parent: str, *fds: str) -> NoReturn:
    """Become a child in a new interpreter, where forking is switched off."""
    settings, spec = receive(0)
    entry.silence(0)
    confinement = Confinement(LauncherSettings(*settings))
    confinement.become_child(ChildSpec(*spec), list(map(int, fds)), int(parent))
