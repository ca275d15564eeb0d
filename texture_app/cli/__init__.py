"""The command line. It imports the engine only once a command needs it."""

import io
import os
import sys
from collections.abc import Sequence

from texture_app.cli.arguments import build_parser
from texture_app.errors import UserError

INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # not every terminal has every letter
    arguments = build_parser().parse_args(argv)
    from texture_app.cli import commands

    try:
        getattr(commands, arguments.command)(arguments)
    except UserError as error:
        print(f"texture-app: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("texture-app: Stopped.", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:  # the reader, such as head, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0
