"""The `flutui` command: pick the front end, and turn every failure into one message."""

import argparse
import atexit
import gc
import os
import signal
import sys
import threading
import time
from importlib import import_module
from pathlib import Path
from types import ModuleType

from core import __version__
from core.support.errors import Cancelled, FlutuiError, InputError
from core.support.settings import suggestion
from core.support.text import printable
from flutui.commands import COMMANDS, COMMANDS_BY_JOB
from flutui.options import Parser
from flutui.output import stderr_monitor

SUMMARY = "Estimate disease rates from search queries. No file opens a simulated sample."
# Python's 700 has it search for garbage all through the imports and the lists of queries.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
# With Python's 5 ms, a thread in NumPy or Arrow waits that long for the lock after every call.
_SECONDS_BETWEEN_THREADS = 0.001
# GPy imports it if it can, which takes a quarter of a second. A None in sys.modules says it cannot.
_UNUSED_LIBRARIES = ("matplotlib",)
_INTERRUPTED = 130
# How long a run may take to tidy up after a signal.
_PATIENCE_SECONDS = 3


def main(argv: list[str] | None = None) -> int:
    # Fits are small: BLAS threads only get in each other's way, and take time to start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if argv is None:
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        sys.setswitchinterval(_SECONDS_BETWEEN_THREADS)
        # What is frozen is not searched for cycles on the way out.
        atexit.register(gc.freeze)
        _stop_on_signals()
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        command, arguments = _parse(sys.argv[1:] if argv is None else argv)
        if argv is None:
            for library in (*_UNUSED_LIBRARIES, *getattr(command, "UNUSED_LIBRARIES", ())):
                sys.modules.setdefault(library, None)  # type: ignore[arg-type]
        with stderr_monitor() as monitor:
            command.run(arguments, monitor)
        sys.stdout.flush()
    except FlutuiError as error:
        return _fail(str(error), 2 if isinstance(error, InputError) else 1)
    except (KeyboardInterrupt, Cancelled):
        _end_workers()
        return _fail("Interrupted.", _INTERRUPTED)
    except MemoryError:
        return _fail("Out of memory. Use fewer queries or periods.", 1)
    except BrokenPipeError:
        _discard_stdout()
        return 1
    except OSError as error:
        _discard_stdout()
        return _fail(f"{error.filename or 'Output failed'}: {error.strerror or error}.", 1)
    return 0


def _parse(words: list[str]) -> tuple[ModuleType, argparse.Namespace]:
    name = words[0] if words and words[0] in COMMANDS else ""
    if words and not name and words[0].isalpha() and not Path(words[0]).exists():
        hint = suggestion(words[0], COMMANDS) or " See 'flutui --help'."
        raise InputError(f"{words[0]!r} is neither a command nor a file.{hint}")
    command = import_module(f"flutui.commands.{name or 'explore'}")
    listing = "".join(
        f"  {'' if place else job:<10}{other:<9}{summary}\n"
        for job, commands in COMMANDS_BY_JOB.items()
        for place, (other, summary) in enumerate(commands.items())
    )
    example = "".join(f"  {line}\n" for line in command.EXAMPLE.splitlines())
    parser = Parser(
        prog=f"flutui {name}".strip(),
        description=COMMANDS[name][0].upper() + COMMANDS[name][1:] + "." if name else SUMMARY,
        epilog=("" if name else f"commands, by job:\n{listing}") + f"examples:\n{example}",
    )
    parser.add_argument("--version", action="version", version=f"flutui {__version__}")
    command.add_arguments(parser)
    return command, parser.parse(words[1:] if name else words)


def _stop_on_signals() -> None:
    """Each raises KeyboardInterrupt. If a library call holds that up, a thread ends the process."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    # Python runs a handler only between the main thread's calls, but writes to this pipe at once.
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer)

    def watch() -> None:
        while os.read(reader, 1)[0] not in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            pass
        time.sleep(_PATIENCE_SECONDS)
        _end_workers()
        os._exit(_INTERRUPTED)

    threading.Thread(target=watch, daemon=True).start()


def _end_workers() -> None:
    """On its way out, Python would wait for our worker processes to finish their tasks."""
    from multiprocessing import active_children

    for worker in active_children():
        worker.terminate()


def _fail(message: str, code: int) -> int:
    print("flutui: " + "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    return code


def _discard_stdout() -> None:
    """Stop Python from failing again when it flushes stdout on exit."""
    if sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
