"""Labels that the rest of a collection contradicts, and images that occur twice."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch

from texture_app.data.samples import Sample
from texture_app.data.splits import group_ids
from texture_app.encoding.holdout import has_classmates
from texture_app.encoding.kernel_ridge import KernelRidge, one_hot
from texture_app.encoding.least_squares import deal_blocks
from texture_app.insight.kernel import EXACT_IMAGES, ImageKernel
from texture_app.progress import SILENT, Progress

RIDGE = 0.3  # higher than a model's, so that other wrong labels sway the scores less


@dataclass(frozen=True)
class Suspect:
    """A specimen's images that share a doubtful label, or an image that has a twin."""

    samples: tuple[Sample, ...]
    suggested: str | None
    doubt: float
    reason: str
    twin: Sample | None = None

    def row(self) -> dict[str, Any]:
        first = self.samples[0]
        return {
            "file": first.name,
            "label": first.label,
            "suggested": self.suggested,
            "specimen": first.specimen,
            "files": list(dict.fromkeys(sample.name for sample in self.samples)),
            "doubt": round(self.doubt, 3),
            "reason": self.reason,
        }


def find_suspects(
    kernel: ImageKernel, labels: Sequence[str | None], progress: Progress = SILENT
) -> list[Suspect]:
    """Twins under different names, then contradicted labels, then other twins."""
    samples = [replace(s, label=label) for s, label in zip(kernel.samples, labels, strict=True)]
    suspects = [
        _repeated(samples[twin], samples[at]) for twin, at in kernel.twins.among(samples, progress)
    ]
    suspects += _contradicted(samples, kernel)
    return sorted(suspects, key=lambda suspect: -suspect.doubt)


def _contradicted(samples: Sequence[Sample], kernel: ImageKernel) -> Iterator[Suspect]:
    rows = [at for at, sample in enumerate(samples) if sample.label is not None]
    labelled = [samples[at] for at in rows]
    classes = sorted({str(sample.label) for sample in labelled})
    if len(classes) < 2:
        return
    numbers = [classes.index(str(sample.label)) for sample in labelled]
    y = torch.tensor(numbers)
    groups, targets = torch.from_numpy(group_ids(labelled)), one_hot(y)
    scores = torch.empty_like(targets)
    for block in deal_blocks(y, groups, EXACT_IMAGES):
        fitted = KernelRidge(kernel.gram(torch.tensor(rows)[block]), targets[block], RIDGE)
        scores[block] = fitted.held_out(groups[block])

    has_support = has_classmates(y, groups)
    members = defaultdict(list)
    for at, sample in enumerate(labelled):
        members[sample.specimen, numbers[at]].append(at)
    for (_, label), own_rows in members.items():
        mean = scores[own_rows].mean(0)
        best = int(mean.argmax())
        # The only specimen of a species is always named as another; only a close match counts.
        if best != label and (has_support[own_rows[0]] or mean[best] > 0.75):
            reason = f"Labelled {classes[label]}, but it looks more like {classes[best]}."
            doubt = float((mean[best] - mean[label]).clamp_max(1.99))
            yield Suspect(tuple(labelled[at] for at in own_rows), classes[best], doubt, reason)


def _repeated(twin: Sample, sample: Sample) -> Suspect:
    how = "Identical" if twin.key == sample.key else "Nearly identical"
    clash = None not in (twin.label, sample.label) and twin.label != sample.label
    reason = f"{how} to {twin.name}" + (f", which is labelled {twin.label}." if clash else ".")
    return Suspect((sample,), twin.label, 2.0 if clash else 0.0, reason, twin)
