"""Whole processes, beside the baseline script and a checkout of an older release."""

import json
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from benchmarks import scale
from benchmarks.bench import Bench, Table, percent
from benchmarks.browser import APP, new_page, served
from benchmarks.processes import THIS_CHECKOUT, Finished, run_command, run_python, running
from texture_app.errors import UserError
from texture_app.export.tables import write_table

HELD_TO_AVX2 = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "TEXTURE_APP_BFLOAT16": "0",
}

Times = Iterator[tuple[str, Finished]]


@dataclass(frozen=True)
class Runner:
    """One release's runs, in a home of its own."""

    bench: Bench
    splits: Path
    home: Path

    def cold(self, recipe: str, title: str = "") -> Times:
        options = ["--recipe", recipe, *[f"--backbone={self.bench.backbone}"] * (recipe == "fv")]
        self._start_cold(*options)
        yield f"One split, cold, `{recipe}`{title}", self._evaluate(1, *options)

    def cached(self) -> Times:
        rounds = self.bench.rounds
        self._evaluate(rounds)
        yield f"{rounds} splits, cached, `default`", self._evaluate(rounds)

    def classify(self) -> Times:
        model, image = self.home / "benchmark.model", self.bench.trial.samples[0].path.resolve()
        run_command(self.home, "train", self.bench.folder, "-o", model)
        runs = [run_command(self.home, "classify", model, image) for _ in range(7)]
        yield "`classify`, one image", sorted(runs, key=lambda done: done.seconds)[len(runs) // 2]

    def large(self) -> Times:
        """Each job finds the features cached, and nothing that the others worked out."""
        folder, home, size = self.home.parent / "crops", self.home, f"{self.bench.images:,} images"
        if not folder.exists():
            scale.write_crops(self.bench, folder)
        self._start_cold()
        yield f"`train`, cold, {size}", run_command(home, "train", folder, "-o", home / "model")
        yield f"`suspects`, {size}", run_command(home, "suspects", folder)
        for job, wait in (("map", scale.first_map), ("suggestions", scale.first_suggestions)):
            for made in ("workspace", "cache/vectors"):
                shutil.rmtree(home / made, ignore_errors=True)
            with new_page() as page, served(page, home, *APP):
                scale.open_folder(page, folder)
                done = Finished(wait(page))
            yield f"App: the first {job}, {size}", done
        shutil.rmtree(home)

    def _start_cold(self, *options: str) -> None:
        """Fetch and convert the networks, by training on a few images, and empty the cache."""
        few, samples = self.home / "few", self.bench.trial.samples
        for number, sample in enumerate((*samples[:2], *samples[-2:])):
            (folder := few / f"species {number // 2}").mkdir(parents=True, exist_ok=True)
            shutil.copy(self.bench.folder / sample.name, folder)
        for variables in ({}, {"TEXTURE_APP_FLOAT32": "1"}):  # which close calls need
            with running(Path.cwd(), variables):
                run_command(self.home, "train", few, "-o", self.home / "few.model", *options)
        shutil.rmtree(self.home)

    def _evaluate(self, rounds: int, *options: str) -> Finished:
        trial = ("--splits", self.splits, "--rounds", rounds, "--json")
        return run_command(self.home, "evaluate", self.bench.folder, *trial, *options)


@dataclass(frozen=True)
class Row:
    measure: Callable[[Runner], Times]
    variables: dict[str, str] = field(default_factory=dict)


ROWS = {
    "quick": Row(partial(Runner.cold, recipe="quick")),
    "fv": Row(partial(Runner.cold, recipe="fv")),
    "thorough": Row(partial(Runner.cold, recipe="thorough")),
    "no-bfloat16": Row(
        partial(Runner.cold, recipe="default", title=", no bfloat16"), {"TEXTURE_APP_BFLOAT16": "0"}
    ),
    "avx2": Row(partial(Runner.cold, recipe="default", title=", held to AVX2"), HELD_TO_AVX2),
    "default": Row(partial(Runner.cold, recipe="default")),
    "cached": Row(Runner.cached),
    "classify": Row(Runner.classify),
    "large": Row(Runner.large),
}


def speed(bench: Bench) -> Table:
    names = bench.rows or [name for name in ROWS if name != "large"]
    if unknown := set(names) - set(ROWS):
        raise UserError(f"There is no row {min(unknown)!r}. Choose from {', '.join(ROWS)}.")
    bench.folder = bench.folder.resolve()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        splits = (bench.splits or _split_file(bench, scratch)).resolve()
        baseline = bench.baseline and run_python(scratch, bench.baseline, bench.folder, splits)
        if baseline:
            yield _cells("The baseline, one split", baseline, baseline, None)
        for row in map(ROWS.__getitem__, names):
            older = {}
            if bench.older:
                # The first release knows only this way to say "no bfloat16".
                alike = row.variables | ({"TEXTURE_APP_FLOAT32": "1"} if row.variables else {})
                with running(bench.older.resolve(), alike):
                    older = dict(row.measure(Runner(bench, splits, scratch / "older")))
            with running(THIS_CHECKOUT, row.variables):
                times = dict(row.measure(Runner(bench, splits, scratch / "this")))
            for job, done in times.items():
                yield _cells(job, done, baseline if "One split" in job else None, older.get(job))


def _cells(
    job: str, done: Finished, baseline: Finished | None, older: Finished | None
) -> dict[str, object]:
    def figures(run: Finished | None) -> tuple[str, str, str]:
        if not run:
            return "", "", ""
        accuracy = percent(json.loads(run.output)["accuracy"]) if run.output[:1] == "{" else ""
        return f"{run.seconds:.1f}", f"{run.gigabytes:.2f}" if run.gigabytes else "", accuracy

    def times(other: Finished | None) -> str:
        return f"{other.seconds / done.seconds:.2f}" if other else ""

    return {
        "Job": job,
        **dict(zip(("Seconds", "Peak GB", "Accuracy"), figures(done), strict=True)),
        "× the baseline's speed": times(baseline),
        "× the older release's": times(older),
        **dict(zip(("Its seconds", "Its GB", "Its accuracy"), figures(older), strict=True)),
    }


def _split_file(bench: Bench, folder: Path) -> Path:
    tested = [set(split.test) for split in bench.trial.splits]
    rows = [
        {"file": sample.name, "label": sample.label}
        | {f"split{n}": "test" if at in test else "train" for n, test in enumerate(tested, 1)}
        for at, sample in enumerate(bench.trial.samples)
    ]
    write_table(folder / "splits.csv", rows)
    return folder / "splits.csv"
