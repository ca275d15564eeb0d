"""Fisher vectors: equations 13 to 15 of the filter-bank paper."""

import math

import torch
from torch import Tensor

from texture_app.encoding.gmm import Mixture, posteriors, with_squares


def fisher_vectors(descriptors: Tensor, mixture: Mixture, weight_terms: bool = True) -> Tensor:
    """(images, positions, D) to (images, K + 2KD): weights, then means, then deviations.

    With g the posteriors and s0, s1, s2 the means of g, gx and gx² over the positions:

        weights     (s0 - w) / √w
        means       (s1 - μ s0) / (σ √w)
        deviations  ((s2 - 2 μ s1 + μ² s0) / σ² - s0) / √(2w)
    """
    powers = with_squares(descriptors)
    shares = posteriors(mixture.log_joint(powers)).transpose(1, 2) / descriptors.shape[1]
    s0 = shares.sum(2, keepdim=True)
    s1, s2 = (shares @ powers).chunk(2, dim=2)
    w, mean, variance = mixture.weights[:, None], mixture.means, mixture.variances
    terms = [
        s0 - w,
        (s1 - mean * s0) / variance.sqrt(),
        ((s2 - 2 * mean * s1 + mean**2 * s0) / variance - s0) / math.sqrt(2),
    ]
    return torch.cat([(term / w.sqrt()).flatten(1) for term in terms[not weight_terms :]], dim=1)
