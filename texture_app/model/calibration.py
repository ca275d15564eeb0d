"""One number that turns scores into honest confidences."""

import torch
from torch import Tensor

CAUTIOUS_TEMPERATURE = 0.2  # for a classifier whose scores have no known scale


def guess_temperature(code_share: float) -> float:
    """For least squares on one specimen a species. The code widens the gaps between scores."""
    return 0.09 + 0.04 * code_share


def fit_temperature(scores: Tensor, labels: Tensor, groups: Tensor) -> float | None:
    """The temperature of greatest likelihood on held-out (n, classes) scores, if there are any.

    As in Platt's method, half a mistake is added to those seen, so that a few specimens, all
    named correctly, do not give certainty.
    """
    from scipy.optimize import minimize_scalar  # a third of a second, which classifying is spared

    if not len(scores) or scores.shape[1] < 2:
        return None
    scores = scores.double()
    doubt = 0.5 / (len(groups.unique()) + 1)
    own = scores.gather(1, labels[:, None])[:, 0]
    best_rival = scores.scatter(1, labels[:, None], -torch.inf).amax(1)
    wanted = ((1 - doubt) * own + doubt * best_rival).mean()

    def log_loss(octaves: float) -> float:
        return float((scores / 2**octaves).logsumexp(1).mean() - wanted / 2**octaves)

    return float(2 ** minimize_scalar(log_loss, bounds=(-12, 12)).x)
