"""Sets up a private environment beside this file on first use, then runs the app or the tests.

python run.py [ARGUMENTS OF app.py]
python run.py test [ARGUMENTS OF pytest]

An old Python must get as far as being told so, which keeps the syntax here plain.
"""

import os
import platform
import signal
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OLDEST_PYTHON = (3, 11)
OLDEST_MACOS = 14


def check_computer() -> None:
    """Says why the installation would fail, before it leaves anything behind."""
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(
            f"Texture App needs Python 3.11 or newer, and this is {platform.python_version()}. "
            "Install a newer one from https://www.python.org, and run this with it."
        )
    lacking = ""
    if sysconfig.get_platform() == "win-arm64":
        lacking = "Windows on ARM"
    elif sys.platform == "darwin" and platform.machine() == "x86_64":
        lacking = "Intel Macs, or for an Intel build of Python on a newer Mac"
    elif sys.platform == "darwin" and int(platform.mac_ver()[0].split(".")[0]) < OLDEST_MACOS:
        lacking = "macOS 13 or older"
    if lacking:
        sys.exit(
            f"Texture App needs PyTorch 2.14, which is not made for {lacking}. It runs on Linux, "
            "on Windows with an Intel or AMD processor, and on Apple silicon from macOS 14."
        )


def environment_version() -> "tuple[int, ...]":
    """Of the environment's Python; empty if there is none that starts."""
    try:
        said = subprocess.check_output([PYTHON, "-c", "import sys; print(*sys.version_info[:2])"])
    except (OSError, subprocess.CalledProcessError):
        return ()
    return tuple(map(int, said.split()))


def install(extras: str) -> None:
    """Does nothing if these requirements are in place, so that later starts need no network."""
    version = environment_version()
    if version < OLDEST_PYTHON:
        print(f"Making a private environment in {ENVIRONMENT}.", flush=True)
        venv.create(ENVIRONMENT, clear=True, symlinks=os.name != "nt")
        version = sys.version_info[:2]
    files = [(ROOT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml")]
    wanted = b"".join([str(version).encode(), *files])
    stamp = ENVIRONMENT / f"installed{extras}"
    if stamp.is_file() and stamp.read_bytes() == wanted:
        return
    has_pip = not subprocess.call([PYTHON, "-c", "import pip"], stderr=subprocess.DEVNULL)
    if not has_pip and subprocess.call([PYTHON, "-m", "ensurepip"]):
        sys.exit("This Python has no pip. On Debian or Ubuntu, install the package python3-venv.")
    print("Installing what Texture App needs. This takes some minutes, once.", flush=True)
    if subprocess.call([PYTHON, "-m", "pip", "install", "-e", f".{extras}"], cwd=ROOT):
        sys.exit("The installation failed. Mend what pip reports above, then run this again.")
    for done in {stamp, ENVIRONMENT / "installed"}:
        done.write_bytes(wanted)


def hand_over(arguments: "list[str]") -> int:
    """Ctrl+C is the program's own to handle, however long it takes to stop."""
    command = [str(PYTHON), *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)
    signal.signal(signal.SIGINT, lambda *_: None)  # the console sends it to the program too
    return subprocess.call(command)


def main(arguments: "list[str]") -> int:
    check_computer()
    if arguments[:1] == ["test"]:
        install("[dev]")
        os.chdir(ROOT)
        return hand_over(["-m", "pytest", *arguments[1:]])
    install("")
    return hand_over([str(ROOT / "app.py"), *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
