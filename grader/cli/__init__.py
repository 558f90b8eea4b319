"""The `grader` command line. Runs in the grader.

Start with `main` below, which turns errors into exit codes, and then read `grade`. Each name in
`COMMANDS` is a module here whose `command` parses the options, calls the library and prints. A
command imports the library inside its function, so that `--help` and a wrong call are quick.
`options` and `outputs` hold what several commands share.
"""

import importlib.util
import signal
import sys
import traceback
from typing import NoReturn

import click

from grader.errors import AssignmentError, GraderError, InputError

COMMANDS = (
    "grade",
    "check",
    "batch",
    "mark",
    "export",
    "similarity",
    "gaps",
    "package",
    "init",
    "template",
    "validate",
    "mutate",
    "schema",
    "gradescope",
)

_EXIT_REFUSED = 2
_EXIT_GRADER_ERROR = 3
_EXIT_INTERRUPTED = 130


class _LazyCommands(click.Group):
    """Imports only the command that runs, because start-up is much of a short run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for name in COMMANDS if importlib.util.find_spec(f"{__name__}.{name}")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command


@click.group(cls=_LazyCommands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="grader")
def _grader() -> None:
    """Grade programming assignments with ordinary pytest suites.

    Exit codes: 0 done; 1 the thing checked falls short; 2 a wrong call, a faulty assignment or
    a refused input; 3 a fault of the grader.
    """


def _exit_with(code: int, message: object) -> NoReturn:
    from grader.text import printable

    click.echo(f"grader: {printable(str(message))}", err=True)
    sys.exit(code)


def main() -> NoReturn:
    """Run the command line, and exit with the code that says whose fault an error is."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    # Being terminated cleans up just as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(_grader.main(prog_name="grader", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(_EXIT_REFUSED)
    except (click.Abort, KeyboardInterrupt):
        _exit_with(_EXIT_INTERRUPTED, "Interrupted.")
    except (AssignmentError, InputError) as error:
        _exit_with(_EXIT_REFUSED, error)
    except (GraderError, OSError) as error:
        _exit_with(_EXIT_GRADER_ERROR, error)
    except Exception:
        _exit_with(
            _EXIT_GRADER_ERROR,
            f"This is a fault of the grader, not of the work.\n{traceback.format_exc()}",
        )
