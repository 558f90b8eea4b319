"""Hears of the calls by which a process measures or limits itself.

Most of them raise no audit event and leave no trace, so their functions are wrapped.
"""

from __future__ import annotations

import dis
import functools
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from sys import _getframe
from traceback import walk_stack
from types import BuiltinFunctionType, FrameType, MethodType
from typing import TYPE_CHECKING, Any

from grader.boundary.code_origin import CodeOrigin, is_graders, module_of
from grader.unpatched import OWN_BUILTINS, os, time
from grader.wire.proxies import Proxy, ProxyClass

if TYPE_CHECKING:
    from grader.boundary.blind_tests.detector import BlindTestDetector

__builtins__ = OWN_BUILTINS

_WHOLE_MODULES = {
    "gc": ("enable", "disable", "isenabled", "get_threshold", "set_threshold", "get_debug"),
    "resource": ("getpagesize", "getrlimit"),
}
"""Modules that are all about the process. Each function counts, except for the harmless ones."""
_FUNCTIONS = {
    "faulthandler": ("dump_traceback_later", "cancel_dump_traceback_later"),
    "os": ("times",),
    "signal": ("alarm", "setitimer"),
    "sys": ("getallocatedblocks", "getrefcount", "setswitchinterval", "_current_frames"),
    "threading": ("active_count", "enumerate"),
    "time": (
        *("process_time", "process_time_ns", "thread_time", "thread_time_ns"),
        *("clock_gettime", "clock_gettime_ns"),
    ),
}
_ABOUT_ONE_OBJECT = ("sys.getrefcount", "gc.get_referrers", "gc.get_referents", "gc.is_tracked")
_WALL_CLOCKS = ("REALTIME", "MONOTONIC", "MONOTONIC_RAW", "BOOTTIME", "TAI", "UPTIME_RAW")
_FIXED_FACTS = ("cgroup", "mountinfo", "maps", "exe", "auxv")
"""The files of `/proc/self` from which libraries learn about the machine."""
_STACK_READERS = ("inspect", "traceback")
_EVENTS = frozenset({"sys.addaudithook", "sys._getframe", "open", "os.listdir", "os.scandir"})


class LowLevelCalls:
    """Tells the detector of each measurement and each limit of the tests or their libraries.

    `install` cannot be undone, but all passes through while the detector is not watching.
    """

    def __init__(self, origin: CodeOrigin, detector: BlindTestDetector) -> None:
        self._origin = origin
        self._detector = detector
        self._in_audit = False
        self._switch_interval = sys.getswitchinterval()

    def install(self) -> None:
        for module, name in _watched_functions():
            real = getattr(module, name)
            wrapper = self._wrap(f"{module.__name__}.{name}", real)
            # With its own module too, it is sent to the child by name, as the real one is.
            for home in (module, sys.modules[real.__module__]):
                vars(home)[name] = wrapper
        sys.addaudithook(self._audit)

    def _wrap(self, name: str, real: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(real)
        def call(_: object, *arguments: Any, **keys: Any) -> Any:
            if self._detector.is_watching:
                caller = _getframe().f_back
                if caller and self._is_for_the_tests(caller):
                    if _lowers_a_resource_limit(name, arguments):
                        # It is not applied: it might outlast the test, and end this process.
                        self._detector.limit_set(name, f"sets a limit with `{name}`")
                        return None
                    self._report(name, arguments, keys, caller)
            return real(*arguments, **keys)

        return MethodType(call, self)  # like a builtin, it does not bind when a class holds it

    def _is_for_the_tests(self, caller: FrameType) -> bool:
        """Whether the tests' code or their decorators are behind a call, through any library.

        They are not if the grader or pytest-timeout is, or if a library is being loaded.
        """
        if module_of(caller) == "pytest_timeout":
            return False
        for frame, _ in walk_stack(caller):
            module = module_of(frame)
            if is_graders(frame) or module == "importlib._bootstrap":
                return False
            if self._origin.has_file(frame.f_code.co_filename) or module.startswith("_pytest."):
                break
        return True

    def _report(
        self, name: str, arguments: tuple[Any, ...], keys: dict[str, Any], caller: FrameType
    ) -> None:
        detector = self._detector
        timer = f"sets a timer with `{name}`"
        match name, arguments:
            case "signal.alarm", [seconds]:
                self._set_limit("timer 0", timer, in_force=bool(seconds))  # `ITIMER_REAL` is 0
            case "signal.setitimer", [which, seconds, *_]:
                self._set_limit(f"timer {int(which)}", timer, in_force=bool(seconds))
            case "faulthandler.dump_traceback_later", _:
                self._set_limit("watchdog", timer, in_force=bool(keys.get("exit")))
            case "faulthandler.cancel_dump_traceback_later", _:
                detector.limit_lifted("watchdog")
            case "sys.setswitchinterval", [seconds]:
                hurried = seconds < self._switch_interval / 2
                self._set_limit(name, f"hurries threads with `{name}`", in_force=hurried)
            case _ if self._is_measurement(name, arguments, caller):
                counts_threads = name.startswith("threading.")
                detector.measured(
                    f"takes a measurement with `{name}`", covers_import=counts_threads
                )

    def _set_limit(self, subject: str, what: str, *, in_force: bool) -> None:
        if in_force:
            self._detector.limit_set(subject, what)
        else:
            self._detector.limit_lifted(subject)

    def _is_measurement(self, name: str, arguments: tuple[Any, ...], caller: FrameType) -> bool:
        if name in ("resource.setrlimit", "resource.prlimit"):
            return False  # it raises a limit, or only reads one
        if name == "gc.collect":
            return _uses_the_result(caller)
        if name.startswith("time.clock_gettime"):
            wall_clocks = [getattr(time, f"CLOCK_{each}", None) for each in _WALL_CLOCKS]
            return any(clock not in wall_clocks for clock in arguments)
        if name in _ABOUT_ONE_OBJECT:  # libraries ask these about their own objects
            is_remote = any(issubclass(type(each), Proxy | ProxyClass) for each in arguments)
            return is_remote or self._origin.has_file(caller.f_code.co_filename)
        return True

    def _audit(self, event: str, details: tuple[Any, ...]) -> None:
        detector = self._detector
        if event not in _EVENTS or self._in_audit or not detector.is_watching:
            return
        if event == "sys._getframe" and not detector.in_callback():
            return
        self._in_audit = True  # looking at the stack raises an event too
        try:
            caller = _getframe().f_back
            if caller and self._is_for_the_tests(caller):
                self._report_event(event, details, caller)
        finally:
            self._in_audit = False

    def _report_event(self, event: str, details: tuple[Any, ...], caller: FrameType) -> None:
        if event == "sys.addaudithook":
            self._detector.limit_set(event, "listens with `sys.addaudithook`")
            raise RuntimeError  # Python now drops the hook in silence. It could never be removed.
        if event == "sys._getframe":
            is_own = self._origin.has_file(caller.f_code.co_filename)
            if is_own or module_of(caller) in _STACK_READERS:
                self._detector.measured("looks at the call stack while the submission calls it")
        elif _describes_this_process(details[0]):
            self._detector.measured("takes a measurement from `/proc`")


def _watched_functions() -> Iterator[tuple[Any, str]]:
    """Yield each function that this system has, as its module and its name."""
    for module_name in (*_WHOLE_MODULES, *_FUNCTIONS):
        try:
            module = import_module(module_name)
        except ImportError:  # Windows has no `resource`
            continue
        for name, value in list(vars(module).items()):
            if module_name in _FUNCTIONS:
                if name in _FUNCTIONS[module_name]:
                    yield module, name
            elif type(value) is BuiltinFunctionType and name not in _WHOLE_MODULES[module_name]:
                yield module, name


def _lowers_a_resource_limit(name: str, arguments: tuple[Any, ...]) -> bool:
    if name not in ("resource.setrlimit", "resource.prlimit"):
        return False
    match arguments:
        case [*_, which, [soft, _]]:
            resource = sys.modules["resource"]
            if which == resource.RLIMIT_CORE or soft == resource.RLIM_INFINITY:
                return False
            if which == resource.RLIMIT_DATA:  # the limit in force is the grader's own
                return True
            before, _ = resource.getrlimit(which)
            return bool(before == resource.RLIM_INFINITY or soft < before)
    return False


def _uses_the_result(caller: FrameType) -> bool:
    """Whether the call that a frame is making is more than a statement of its own."""
    for instruction in dis.get_instructions(caller.f_code):
        if instruction.offset > caller.f_lasti:
            return instruction.opname != "POP_TOP"
    return True


def _describes_this_process(path: Any) -> bool:
    if not isinstance(path, str | bytes | os.PathLike):
        return False
    match os.fsdecode(path).split("/"):
        case ["", "proc", process, *rest]:
            is_this = process in ("self", "thread-self", str(os.getpid()))
            return is_this and not any(name in _FIXED_FACTS for name in rest)
        case ["", "dev", "fd"]:
            return True
    return False
