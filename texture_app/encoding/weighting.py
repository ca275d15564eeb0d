"""How much each part of a description should count, learnt from the training images alone."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from texture_app.encoding.arrays import inner_products
from texture_app.encoding.holdout import has_classmates
from texture_app.encoding.kernel_ridge import KernelRidge, one_hot

STEPS, STEP_SIZE = 10, 0.25
PRIOR = 4.0  # the precision of a Gaussian prior on log-weights, which keeps few images near even
FIRST_LOG_TEMPERATURE = -2.3


def weigh_parts(
    x: Tensor, lengths: Sequence[int], labels: Tensor, groups: Tensor, ridge: float
) -> Tensor:
    """Weights of mean one that lower the least-squares SVM's leave-one-specimen-out log loss."""
    known = has_classmates(labels, groups)
    if len(lengths) == 1 or not known.any():
        return torch.ones(len(lengths))
    grams = torch.stack([inner_products(part, part) for part in x.split(list(lengths), dim=1)])
    targets = one_hot(labels)
    logs = torch.zeros(len(lengths), requires_grad=True)
    log_temperature = torch.tensor(FIRST_LOG_TEMPERATURE, requires_grad=True)
    optimiser = torch.optim.Adam([logs, log_temperature], STEP_SIZE, betas=(0.6, 0.9))
    for _ in range(STEPS):
        with torch.enable_grad():
            gram = torch.tensordot(len(lengths) * logs.softmax(0), grams, 1)
            scores = KernelRidge(gram, targets, ridge).held_out(groups) / log_temperature.exp()
            loss = functional.cross_entropy(scores[known], labels[known], reduction="sum")
            optimiser.zero_grad()
            (loss + PRIOR * logs.square().sum() / 2).backward()
        optimiser.step()
    return len(lengths) * logs.detach().softmax(0)
