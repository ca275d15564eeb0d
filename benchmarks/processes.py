"""Timing whole processes."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import psutil

THIS_CHECKOUT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Finished:
    seconds: float
    gigabytes: float | None = None  # the peak of resident memory
    output: str = ""


def environment(home: Path) -> dict[str, str]:
    return os.environ | {"TEXTURE_APP_HOME": str(home), "GRADIO_ANALYTICS_ENABLED": "False"}


@contextmanager
def running(checkout: Path, variables: Mapping[str, str]) -> Iterator[None]:
    """Meanwhile, processes that are started run this checkout's code, with these variables."""
    with chdir(checkout), patch.dict(os.environ, variables, PYTHONPATH=str(checkout)):
        yield


def run_python(home: Path, *arguments: object) -> Finished:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        started, peak = time.perf_counter(), 0
        command = [sys.executable, *map(str, arguments)]
        process = psutil.Popen(command, stdout=output, stderr=messages, env=environment(home))
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        seconds = time.perf_counter() - started
        output.seek(0)
        messages.seek(0)
        if process.returncode:
            raise subprocess.SubprocessError(f"{command} failed:\n{messages.read()}")
        return Finished(seconds, peak / 1e9, output.read())


def run_command(home: Path, *arguments: object) -> Finished:
    return run_python(home, "-m", "texture_app", *arguments)
