"""Whether a model gives the same answers whichever device and number format runs it."""

import json
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.bench import Bench, Table, percent
from benchmarks.processes import THIS_CHECKOUT, run_command, running
from texture_app.data.samples import Sample
from texture_app.features.hardware import CPU, device


def agreement(bench: Bench) -> Table:
    """Each path beside float32, in the release that trained the model."""
    paths = {"The processor": {"TEXTURE_APP_DEVICE": "cpu"}}
    if device() != CPU:
        paths["The GPU"] = {}
    releases = {"This": THIS_CHECKOUT} | ({"The older": bench.older} if bench.older else {})
    train, test = bench.sides(bench.trial.splits[0])
    with tempfile.TemporaryDirectory() as folder:
        training, testing = (
            _copied(train, Path(folder, "train")),
            _copied(test, Path(folder, "test")),
        )
        for release, checkout in releases.items():
            home, model = Path(folder, release), Path(folder, f"{release}.model")
            with running(checkout.resolve(), {"TEXTURE_APP_FLOAT32": "1"}):
                run_command(home, "train", training, "-o", model)
                exact = _answers(home, model, testing)
            for path, variables in paths.items():
                with running(THIS_CHECKOUT, variables):
                    found = _answers(Path(folder, "home"), model, testing)
                yield {
                    "Release that trained": release,
                    "Run on": path,
                    "Answers": len(exact),
                    "Same nearest species": _same(exact[:, :1], found[:, :1]),
                    "And the same refusals": _same(exact, found),
                }


def _copied(samples: Sequence[Sample], folder: Path) -> Path:
    for sample in samples:
        (species := folder / str(sample.label)).mkdir(parents=True, exist_ok=True)
        shutil.copy(sample.path, species)
    return folder


def _answers(home: Path, model: Path, folder: Path) -> np.ndarray:
    """Rows of the nearest species, and whether it was refused."""
    rows = json.loads(run_command(home, "classify", model, folder, "--json").output)
    return np.array([(row.get("nearest") or row.get("label"), row["unknown"]) for row in rows])


def _same(one: np.ndarray, other: np.ndarray) -> str:
    return percent((one == other).all(1).mean())
