"""The command line. It imports the engine only once a command needs it."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from texture_app.cli.arguments import build_parser
from texture_app.errors import UserError, is_out_of_memory

INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # not every terminal has every letter
    arguments = build_parser().parse_args(argv)
    # Searching torch's and Gradio's many objects for cycles takes seconds at import and at exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        commands = import_module(f"texture_app.cli.commands.{arguments.subject}")
        getattr(commands, arguments.command)(arguments)
    except UserError as error:
        return _fail(str(error))
    except KeyboardInterrupt:
        return _fail("Stopped.", INTERRUPTED)
    except BrokenPipeError:  # the reader, such as head, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        place = f": {error.filename}" if error.filename else ""
        return _fail(f"{error.strerror or error}{place}. Check the path, its rights and its disk.")
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        return _fail("Out of memory. Close other programs, or use fewer images or --recipe quick.")
    return 0


def _fail(message: str, status: int = 1) -> int:
    print(f"texture-app: {message}", file=sys.stderr)
    return status
