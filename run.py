"""Sets up a private environment beside this file on first use, then runs the app or the tests.

python run.py [ARGUMENTS OF app.py]
python run.py test [ARGUMENTS OF pytest]
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extras: str) -> None:
    """Does nothing if these requirements are in place, so that later starts need no network."""
    wanted = b"".join((ROOT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml"))
    stamp = ENVIRONMENT / f"installed{extras}"
    if stamp.is_file() and stamp.read_bytes() == wanted:
        return
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    print("Installing what Texture App needs. This takes some minutes, once.", flush=True)
    if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "-e", f".{extras}"], cwd=ROOT):
        sys.exit("The installation failed. Mend what pip reports above, then run this again.")
    for done in {stamp, ENVIRONMENT / "installed"}:
        done.write_bytes(wanted)


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["test"]:
        install("[dev]")
        return subprocess.call([PYTHON, "-m", "pytest", *arguments[1:]], cwd=ROOT)
    install("")
    return subprocess.call([PYTHON, ROOT / "app.py", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
