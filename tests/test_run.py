"""run.py, with a stand-in for pip."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

import run

posix_only = pytest.mark.skipif(os.name == "nt", reason="the stand-ins are shell scripts")

SLOW_TO_STOP = """
import time
try:
    print("up", flush=True)
    time.sleep(60)
except KeyboardInterrupt:
    time.sleep(0.6)
    print("stopped")
"""


@pytest.fixture
def pip(tmp_path, monkeypatch):
    for name in ("requirements.txt", "pyproject.toml"):
        (tmp_path / name).write_text("")
    monkeypatch.setattr(run, "ROOT", tmp_path)
    monkeypatch.setattr(run, "PYTHON", tmp_path / run.PYTHON.relative_to(run.ENVIRONMENT.parent))
    monkeypatch.setattr(run, "ENVIRONMENT", tmp_path / ".venv")
    monkeypatch.setattr(subprocess, "call", pip := Mock(return_value=0))
    return pip


@pytest.mark.parametrize(
    ("version", "system", "build", "message"),
    [
        ((3, 10, 13), "linux", "linux-x86_64", "needs Python 3.11"),
        ((3, 12, 0), "darwin", "macosx-x86_64", "not made for Intel Macs"),
        ((3, 12, 0), "darwin", "macosx-arm64", "not made for macOS 13"),
        ((3, 12, 0), "win32", "win-arm64", "not made for Windows on ARM"),
    ],
)
def test_a_computer_that_cannot_run_it_is_told_before_anything_is_made(
    version, system, build, message, pip, monkeypatch
):
    monkeypatch.setattr(run, "sys", Mock(version_info=version, platform=system, exit=sys.exit))
    monkeypatch.setattr(run, "sysconfig", Mock(get_platform=lambda: build))
    machine = build.split("-")[1]
    monkeypatch.setattr(run, "platform", Mock(machine=lambda: machine, mac_ver=lambda: ["13.6"]))
    with pytest.raises(SystemExit, match=message):
        run.main([])
    assert not run.ENVIRONMENT.exists()


@posix_only
@pytest.mark.parametrize("python", ["echo 3 10", "exit 1"])
def test_an_environment_that_does_not_fit_is_made_anew_and_then_left_alone(python, pip):
    run.PYTHON.parent.mkdir(parents=True)
    run.PYTHON.write_text(f"#!/bin/sh\n{python}\n")
    run.PYTHON.chmod(0o755)
    run.install("")
    assert run.environment_version() == sys.version_info[:2]
    assert "install" in pip.call_args.args[0] and "--quiet" not in pip.call_args.args[0]
    pip.reset_mock()
    run.install("")
    pip.assert_not_called()


@posix_only
def test_ctrl_c_gives_the_app_time_to_stop(pip, tmp_path):
    run.install("")
    shutil.copy(Path(run.__file__), tmp_path)
    (tmp_path / "app.py").write_text(SLOW_TO_STOP)
    with subprocess.Popen(
        [sys.executable, tmp_path / "run.py"],
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as started:
        assert started.stdout.readline() == "up\n"
        os.killpg(started.pid, signal.SIGINT)
        assert started.stdout.read() == "stopped\n"
    assert started.returncode == 0
