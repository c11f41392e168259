"""The `matchembeds` command: dispatch to one command's module, and turn errors into exit codes."""

import argparse
import atexit
import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from matchembeds.errors import InputError, WrongAnswerError
from matchembeds.version import __version__

COMMANDS = {
    "solve": "decide, count or list embeddings",
    "generate": "write a suite of hard random instances",
    "phase": "sweep densities and draw the phase transition",
    "convert": "convert between structure and graph formats",
    "encode": "export an instance for a SAT, CSP or graph solver",
    "bench": "race solvers on instances, or engines on programs",
    "report": "make tables, plots and report.html from stored runs",
    "reproduce": "run the papers' experiments",
    "verify": "model-check C programs and predicate automata",
    "solvers": "list the solvers, their versions, and how to get the missing ones",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """One line, which a screenful of usage would bury."""
        self.exit(2, f"matchembeds: {message}; see {self.prog} --help\n")


def build_parser(chosen: str | None) -> argparse.ArgumentParser:
    """Only the chosen command's module is imported, which keeps start-up short."""
    parser = _Parser(
        prog="matchembeds",
        description="Structure embedding: solve, generate, benchmark, plot and verify.",
        epilog="example: matchembeds reproduce",
        color=False,  # importing the colour themes is a quarter of the time of --help
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, formatter_class=argparse.RawDescriptionHelpFormatter
        )
        if name == chosen:
            module = importlib.import_module(f"matchembeds.harness.commands.{name}")
            command.description = module.__doc__
            module.configure(command)
            command.set_defaults(run=module.run)
    return parser


def complain(error: Exception) -> None:
    """Print an error as one line on stderr."""
    if isinstance(error, OSError) and error.strerror:
        error = InputError(error.strerror, error.filename)
    print(f"matchembeds: {error}", file=sys.stderr)


def start() -> int:
    """The entry point of the process."""
    # Importing Numba makes a million objects. Collecting among them is a third of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may not fit the locale
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return main()
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second Ctrl-C prints no traceback


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    try:
        arguments = build_parser(next(iter(words), None)).parse_args(words or ["--help"])
        return int(arguments.run(arguments))
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough; keep the final flush from failing too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (InputError, OSError) as error:
        complain(error)
        return 2
    except WrongAnswerError as error:
        complain(error)
        return 1
    except KeyboardInterrupt:
        return 130
