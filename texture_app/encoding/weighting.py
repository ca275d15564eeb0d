"""How much each part of a description, and each kind of altered copy, should count.

Both are learnt from the training images alone, by how the least-squares SVM scores the
unaltered images of held-out specimens.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

from texture_app.encoding.holdout import has_classmates
from texture_app.encoding.kernel_ridge import KernelRidge, one_hot

STEPS = 8
TEMPERATURES = (0.05, 0.07, 0.1, 0.14, 0.2)  # the log loss is taken at the best
PART_STEP, COPY_STEP = 0.3, 0.6
# The precisions of Gaussian priors on the logarithms. They keep the parts near even where images
# are few, and draw copies that do no harm towards the ridge that best withstands another scan.
PART_PRIOR, COPY_PRIOR = 1.5, 0.3
FIRST_COPY_RIDGE, HARMLESS_COPY_RIDGE = 0.7, 0.05


def weigh(
    grams: Tensor, labels: Tensor, groups: Tensor, kinds: Tensor, ridge: float
) -> tuple[Tensor, Tensor]:
    """Weights of mean one for the parts' (parts, n, n) Gram matrices, and each kind's ridge.

    Rows of kind 0 are unaltered, and keep `ridge`.
    """
    judged = (kinds == 0) & has_classmates(labels, groups)
    sizes = [len(grams), int(kinds.max())]
    logs = _each(sizes, 0, math.log(FIRST_COPY_RIDGE))
    centres, priors = (
        _each(sizes, 0, math.log(HARMLESS_COPY_RIDGE)),
        _each(sizes, PART_PRIOR, COPY_PRIOR),
    )
    # A specimen's images are neither one witness nor independent ones.
    witnesses = math.sqrt(int(judged.sum()) * len(groups[judged].unique()))

    def settings() -> tuple[Tensor, Tensor]:
        parts, copies = logs.split(sizes)
        return len(grams) * parts.softmax(0), ridge + torch.cat([torch.zeros(1), copies.exp()])

    mean, square = torch.zeros_like(logs), torch.zeros_like(logs)
    for step in range(1, STEPS + 1) if witnesses else ():
        weights, ridges = settings()
        fitted = KernelRidge(torch.tensordot(weights, grams, 1), one_hot(labels), ridges[kinds])
        by_entry = _loss_gradient(fitted, groups, judged, witnesses)
        by_part = weights * torch.tensordot(grams, by_entry, 2)
        by_kind = (ridges - ridge) * kinds.bincount(by_entry.diagonal())
        gradient = torch.cat([by_part - weights * by_part.mean(), by_kind[1:]])
        gradient += priors * (logs - centres)
        # Adam, written out: torch.optim takes longer to import than all of this to run.
        mean, square = mean.lerp(gradient, 0.4), square.lerp(gradient**2, 0.1)
        direction = mean / (1 - 0.6**step) / (square / (1 - 0.9**step) + 1e-12).sqrt()
        logs -= _each(sizes, PART_STEP, COPY_STEP) * direction
    return settings()


def _loss_gradient(fitted: KernelRidge, groups: Tensor, judged: Tensor, witnesses: float) -> Tensor:
    """By each entry of the Gram matrix.

    The log loss attends to the few near misses, and so to accuracy. The squared error attends to
    all images, and tight scores for known species are what makes a stranger stand out.
    """
    with torch.enable_grad():
        inverse = fitted.inverse.requires_grad_()
        fitted.aim(fitted.targets)
        scores, targets = fitted.held_out(groups)[judged], fitted.targets[judged]
        log_loss = min(
            functional.cross_entropy(scores / temperature, targets, reduction="sum")
            for temperature in TEMPERATURES
        )
        squares = witnesses * ((scores - targets).square().sum() + 1e-9).log()
        (by_inverse,) = torch.autograd.grad(log_loss + squares, inverse)
    return -inverse.detach() @ by_inverse @ inverse.detach()


def _each(sizes: list[int], part: float, copy: float) -> Tensor:
    return torch.tensor([part] * sizes[0] + [copy] * sizes[1], dtype=torch.float32)
