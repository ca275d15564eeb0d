"""One number that turns scores into honest confidences."""

import torch
from torch import Tensor

UNCALIBRATED_TEMPERATURE = 0.2


def fit_temperature(scores: Tensor, labels: Tensor, specimens: int) -> float:
    """The temperature of greatest likelihood on held-out (n, classes) scores.

    As in Platt's method, half a mistake is added to those seen, so that a few specimens, all
    named correctly, do not give certainty.
    """
    scores = scores.double()
    doubt = 0.5 / (specimens + 1)
    own = scores.gather(1, labels[:, None])[:, 0]
    best_rival = scores.scatter(1, labels[:, None], -torch.inf).amax(1)
    wanted = ((1 - doubt) * own + doubt * best_rival).mean()
    # The likelihood is concave, and peaks where the expected score meets the wanted one.
    low, high = -12.0, 12.0
    for _ in range(30):
        middle = (low + high) / 2
        expected = ((2**middle * scores).softmax(1) * scores).sum(1).mean()
        low, high = (middle, high) if expected < wanted else (low, middle)
    return float(2**-low)
