"""Training and testing as whole processes, beside the baseline script."""

import json
import shutil
import tempfile
from pathlib import Path

from benchmarks.bench import Bench, Table, percent
from benchmarks.processes import Finished, run_command, run_python
from texture_app.export.tables import write_table


def speed(bench: Bench) -> Table:
    with tempfile.TemporaryDirectory() as scratch:
        home, splits = Path(scratch, "home"), bench.splits or _split_file(bench, Path(scratch))
        baseline = bench.baseline and run_python(home, bench.baseline, bench.folder, splits)

        def row(job: str, done: Finished) -> dict[str, object]:
            return {
                "Job": job,
                "Seconds": f"{done.seconds:.1f}",
                "× the baseline's speed": f"{baseline.seconds / done.seconds:.2f}"
                if baseline
                else "",
                "Peak GB": f"{done.gigabytes:.2f}",
                "Accuracy": percent(json.loads(done.output)["accuracy"]) if done.output else "",
            }

        def evaluate(rounds: int, *options: str) -> Finished:
            trial = ("--splits", splits, "--rounds", rounds, "--json")
            return run_command(home, "evaluate", bench.folder, *trial, *options)

        if baseline:
            yield row("The baseline, one split", baseline)
        for name in bench.recipes or ("fv", "quick", "thorough", "default"):
            shutil.rmtree(home, ignore_errors=True)
            options = ["--backbone", bench.backbone] * (name == "fv")
            yield row(f"One split, cold, `{name}`", evaluate(1, "--recipe", name, *options))
        if bench.rounds > 1:
            evaluate(bench.rounds)
            yield row(f"{bench.rounds} splits, cached, `default`", evaluate(bench.rounds))
            shutil.rmtree(home)
            trained = run_command(home, "train", bench.folder, "-o", home / "model")
            yield row("Train on all images, cold, `default`", trained)


def _split_file(bench: Bench, folder: Path) -> Path:
    tested = [set(split.test) for split in bench.trial.splits]
    rows = [
        {"file": sample.name, "label": sample.label}
        | {f"split{n}": "test" if at in test else "train" for n, test in enumerate(tested, 1)}
        for at, sample in enumerate(bench.trial.samples)
    ]
    write_table(folder / "splits.csv", rows)
    return folder / "splits.csv"
