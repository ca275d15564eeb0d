"""A mixture of diagonal Gaussians, fitted by expectation maximisation."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from texture_app.encoding.arrays import seeded
from texture_app.encoding.stage import Stage

K_MEANS_STEPS = 5
TOLERANCE = 1e-3  # gain in mean log-likelihood, for each channel, under which fitting stops
MOST_STEPS = 40


@dataclass(frozen=True)
class Mixture(Stage, tag="mixture"):
    weights: Tensor  # (gaussians,)
    means: Tensor  # (gaussians, channels)
    variances: Tensor  # (gaussians, channels)

    def log_joint(self, powers: Tensor) -> Tensor:
        """log(w_i u_i(x)) as (..., gaussians), from `with_squares(x)`."""
        precisions = 1 / self.variances
        constant = (self.means**2 * precisions + (2 * math.pi * self.variances).log()).sum(1)
        factors = torch.cat([self.means * precisions, -0.5 * precisions], dim=1)
        return functional.linear(powers, factors, self.weights.log() - 0.5 * constant)


def with_squares(x: Tensor) -> Tensor:
    """[x, x²] in float32, so that densities and statistics are one matrix product each."""
    x = x.float()
    return torch.cat([x, x * x], dim=-1)


def posteriors(log_joint: Tensor) -> Tensor:
    """Equation 12. Vanishing values become zero, as subnormal floats slow a product manyfold."""
    return functional.threshold(log_joint.softmax(-1), 1e-12, 0.0)


def fit_mixture(
    sample: Tensor, gaussians: int, seed: int = 0, on_step: Callable[[], None] = lambda: None
) -> Mixture:
    """Fit (n, channels) descriptors, starting from k-means."""
    x = sample.float()
    powers = with_squares(x)
    floor = 1e-4 * float(x.std(0, correction=0).max()) + 1e-10
    shares = _k_means(x, gaussians, seed)
    previous = -math.inf
    for _ in range(MOST_STEPS):
        on_step()
        counts = shares.sum(0) + 1e-3
        means, squares = (shares.T @ powers / counts[:, None]).chunk(2, dim=1)
        mixture = Mixture(counts / counts.sum(), means, (squares - means**2).clamp_min(floor))
        log_joint = mixture.log_joint(powers)
        likelihood = float(log_joint.logsumexp(1).mean()) / x.shape[1]
        if likelihood - previous < TOLERANCE:
            break
        shares, previous = posteriors(log_joint), likelihood
    return mixture


def _k_means(x: Tensor, count: int, seed: int) -> Tensor:
    """One-hot memberships (n, count), seeded as in k-means++."""
    generator = seeded(seed)
    pool = x[torch.randperm(len(x), generator=generator)[:2048]]
    centres = pool[:1]
    distances = torch.full((len(pool),), math.inf)
    for _ in range(count - 1):
        distances = distances.minimum((pool - centres[-1]).square().sum(1))
        chosen = torch.multinomial(distances + 1e-12, 1, generator=generator)
        centres = torch.cat([centres, pool[chosen]])
    for _ in range(K_MEANS_STEPS):
        nearest = functional.linear(x, centres, -0.5 * centres.square().sum(1)).argmax(1)
        members = functional.one_hot(nearest, count).float()
        centres = members.T @ x / members.sum(0).clamp_min(1)[:, None]
    return members
