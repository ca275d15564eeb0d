"""Measures the product on a folder of labelled images, and prints each table as Markdown."""

import argparse
import os
import platform
import sys
from importlib import import_module
from pathlib import Path

import torch

from benchmarks.bench import Bench
from texture_app.errors import UserError
from texture_app.features.hardware import device, precision

TABLES = {
    "accuracy": "accuracy.accuracy",
    "papers": "accuracy.papers",
    "nft": "accuracy.nft",
    "robustness": "robustness.robustness",
    "labelling": "labelling.labelling",
    "unlabelled": "unlabelled.unlabelled",
    "strangers": "strangers.strangers",
    "agreement": "agreement.agreement",
    "speed": "speed.speed",
    "answers": "answers.answers",
    "scale": "scale.scale",
}


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--splits", type=Path, help="without it, halves of the specimens")
    parser.add_argument("--rounds", type=int, default=10, help="how many splits")
    parser.add_argument("--recipes", nargs="+", default=[], help="in place of a table's own")
    parser.add_argument("--backbone", default="resnet18.a1_in1k", help="for the papers' recipes")
    parser.add_argument("--baseline", type=Path, help="a script that takes FOLDER and SPLITS")
    parser.add_argument("--older", type=Path, help="a checkout of a release to time beside this")
    parser.add_argument("--rows", nargs="+", default=[], help="of the table `speed`")
    parser.add_argument(
        "--images", type=int, default=12_000, help="for `scale`, and `large` in `speed`"
    )
    options = vars(parser.parse_args(argv))
    tables = options.pop("tables")
    bench = Bench(**options)
    capability = torch.backends.cpu.get_cpu_capability()
    print(f"{platform.platform()}, {os.cpu_count()} cores, {capability}, {precision(device())}")
    for name in tables:
        module, function = TABLES[name].split(".")
        print(f"\n## {name}: {(bench.splits or bench.folder).name}\n")
        for number, row in enumerate(
            getattr(import_module(f"benchmarks.{module}"), function)(bench)
        ):
            if not number:
                print("|", " | ".join(row), "|\n" + "|---" * len(row) + "|")
            print("|", " | ".join(map(str, row.values())), "|", flush=True)


if __name__ == "__main__":
    try:
        main()
    except UserError as error:
        sys.exit(str(error))
