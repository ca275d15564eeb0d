"""How well whole leaves are found, and named under another ground, light or camera.

DATA holds the folders uci-leaf, uci-leaf-masks, leafsnap-lit and leafsnap-field.
"""

import argparse
import random
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

from benchmarks.bench import Table, percent
from texture_app import api
from texture_app.data.collection import read_collection
from texture_app.data.images import read_page
from texture_app.data.samples import Collection, Sample
from texture_app.leaves.masks import page_mask
from texture_app.leaves.sheet import survey, survey_ahead
from texture_app.model.prediction import join
from texture_app.model.texture_model import TextureModel
from texture_app.progress import SILENT

CONIFERS = ("abies", "chamaecyparis", "juniperus", "metasequoia", "pinus", "tsuga")


@dataclass
class Leaves:
    data: Path
    sheet: Path
    recipe: str
    half: int  # which of every two leaves train

    @cached_property
    def uci(self) -> Collection:
        return read_collection(self.data / "uci-leaf")

    @cached_property
    def lit(self) -> Collection:
        return read_collection(self.data / "leafsnap-lit", self.sheet)

    @cached_property
    def field(self) -> Collection:
        return read_collection(self.data / "leafsnap-field")

    def mask_of(self, photo: Sample) -> Image.Image | None:
        path = self.data / "uci-leaf-masks" / f"{photo.path.stem}.png"
        mask = Image.open(path).convert("L") if path.exists() else None
        return mask if mask and mask.size == photo.size else None

    def halves(
        self, collection: Collection, leaf_of: Callable[[Sample], str]
    ) -> tuple[list[Sample], list[Sample]]:
        """Alternate leaves of each species."""
        trains = set()
        for label in collection.classes:
            own = sorted({leaf_of(s) for s in collection.samples if s.label == label})
            trains.update(own[self.half :: 2])
        return (
            [s for s in collection.samples if leaf_of(s) in trains],
            [s for s in collection.samples if leaf_of(s) not in trains],
        )

    def trained(self, samples: Sequence[Sample]) -> TextureModel:
        return api.train(Collection(self.data, tuple(samples)), self.recipe)


def finding(bench: Leaves) -> Table:
    broad = [s for s in bench.field.samples if not s.name.startswith(CONIFERS)]
    survey_ahead([*bench.uci.samples, *bench.lit.samples, *broad], SILENT)
    overlaps = []
    for photo in bench.uci.samples:
        if mask := bench.mask_of(photo):
            true, found = np.asarray(mask) > 0, np.asarray(page_mask(photo.size, survey(photo))) > 0
            overlaps.append((true & found).sum() / (true | found).sum())
    summary = f"{np.mean(overlaps):.4f}, the least {min(overlaps):.2f}"
    yield {"Test": "Overlap with UCI Leaf's masks", "Photos": len(overlaps), "Result": summary}
    for name, photos in (("field", broad), ("lab", bench.lit.samples)):
        one = np.mean([len(survey(photo).leaves) == 1 for photo in photos])
        test = f"Exactly one leaf, Leafsnap's broad-leaved {name} photos"
        yield {"Test": test, "Photos": len(photos), "Result": f"{percent(one)}%"}


def pasting(bench: Leaves) -> Table:
    """The publishers' masks do the cutting, so the finder has no part in making the test."""
    train, test = bench.halves(bench.uci, lambda photo: photo.name)
    model, masked = bench.trained(train), [s for s in test if bench.mask_of(s)]
    labels, rng = [photo.label for photo in masked], random.Random(0)
    yield _judged("UCI Leaf, as photographed", model, [s.path for s in masked], labels)
    with tempfile.TemporaryDirectory() as folder:
        for ground in ("white", "another species' paper"):
            paths = [Path(folder, f"{ground} {number}.jpg") for number in range(len(masked))]
            for photo, path in zip(masked, paths, strict=True):
                other = read_page(rng.choice([s for s in test if s.label != photo.label]))
                corner = other.crop((0, 0, other.width // 5, other.height // 5))
                paper = corner.resize(photo.size, Image.Resampling.BICUBIC)
                paper = Image.new("RGB", photo.size, "white") if ground == "white" else paper
                mask = bench.mask_of(photo).filter(ImageFilter.GaussianBlur(0.7))
                Image.composite(read_page(photo), paper, mask).save(path, quality=92)
            yield _judged(f"UCI Leaf, pasted on {ground}", model, paths, labels)


def lighting(bench: Leaves) -> Table:
    train, test = bench.halves(bench.lit, lambda photo: photo.specimen)
    lights = sorted({photo.columns["lighting"] for photo in train}, reverse=True)
    for learnt, other in (lights, lights[::-1]):
        model = bench.trained([s for s in train if s.columns["lighting"] == learnt])
        new = [s for s in test if s.columns["lighting"] == other]
        name = f"Leafsnap, {learnt} to {other}, on other leaves"
        yield _judged(name, model, [s.path for s in new], [s.label for s in new])


def field(bench: Leaves) -> Table:
    model = bench.trained(bench.lit.samples)
    known = [s for s in bench.field.samples if s.label in model.classes]
    strangers = [s for s in bench.field.samples if s.label not in model.classes]
    for name, photos in (("Malus among ten species", known), ("other species", strangers)):
        paths, labels = [s.path for s in photos], [s.label for s in photos]
        yield _judged(f"Leafsnap, lab to field, {name}", model, paths, labels)


def shuffled(bench: Leaves) -> Table:
    """With labels that mean nothing, anything above chance is a leak."""
    names = {photo.specimen: photo.label for photo in bench.lit.samples}
    names = dict(zip(names, random.Random(0).sample(list(names.values()), len(names)), strict=True))
    photos = tuple(replace(photo, label=names[photo.specimen]) for photo in bench.lit.samples)
    result = api.evaluate(Collection(bench.lit.root, photos), bench.recipe, hold_out="lighting")
    yield {
        "Test": "Leafsnap, holding out the lighting, labels shuffled leaf by leaf",
        "Right": percent(result.accuracy.value),
        "Chance": percent(1 / len(bench.lit.classes)),
    }


def _judged(
    name: str, model: TextureModel, paths: Sequence[Path], labels: Sequence[str | None]
) -> dict[str, object]:
    answers = list(api.classify(model, *paths))
    verdicts = [join([one for one in answers if one.file == str(path)]) for path in paths]
    right = np.array([one.nearest == label for one, label in zip(verdicts, labels, strict=True)])
    refused = np.array([one.unknown for one in verdicts])
    return {
        "Test": name,
        "Photos": len(paths),
        "Nearest is right": percent(right.mean()),
        "Refused": percent(refused.mean()),
        "Wrong and not refused": percent((~right & ~refused).mean()),
    }


TABLES = {table.__name__: table for table in (finding, pasting, lighting, field, shuffled)}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.leaves", description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sheet", type=Path, help="leafsnap-lit's specimen and lighting, by file")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--recipe", default="default")
    parser.add_argument("--half", type=int, choices=(0, 1), default=0, help="which leaves train")
    options = vars(parser.parse_args())
    tables, heading = options.pop("tables"), None
    bench = Leaves(**options)
    for row in (row for name in tables for row in TABLES[name](bench)):
        if list(row) != heading:
            heading = list(row)
            print("\n|", " | ".join(row), "|\n" + "|---" * len(row) + "|")
        print("|", " | ".join(map(str, row.values())), "|", flush=True)


if __name__ == "__main__":
    main()
