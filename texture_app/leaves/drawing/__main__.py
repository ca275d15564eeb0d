"""Draws the pictures, fits the finder's weights on them, and stores those. It takes minutes."""

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional
from tqdm import trange

from texture_app.encoding.arrays import seeded
from texture_app.leaves.drawing.pictures import draw_picture
from texture_app.leaves.patches import WEIGHTS, Kind, tokens_of

PICTURES = 1000
RIDGE, STEPS = 3e-3, 60
KEPT_WITHOUT_LEAF, THEIR_WEIGHT = 0.2, 3.0  # such patches are many, and much alike


def drawn_patches(pictures: int) -> tuple[Tensor, Tensor]:
    """Each patch's token, and the share of it that each kind covers."""
    tokens, shares = [], []
    for seed in trange(pictures, desc="Drawing"):
        picture, kinds = draw_picture(seed)
        (grid,) = tokens_of([picture])
        layers = [Image.fromarray((kinds == kind).astype(np.float32)) for kind in Kind]
        shrunk = [one.resize((len(grid), len(grid)), Image.Resampling.BOX) for one in layers]
        covered = np.stack([np.asarray(one) for one in shrunk], -1)
        tokens.append(grid.flatten(0, 1).half())
        shares.append(torch.from_numpy(covered).flatten(0, 1))
    return torch.cat(tokens), torch.cat(shares)


def fit_weights(tokens: Tensor, shares: Tensor) -> Tensor:
    """A softmax regression, with the bias in its last row."""
    has_leaf = shares[:, Kind.LEAF] > 0.02
    kept = has_leaf | (torch.rand(len(shares), generator=seeded(0)) < KEPT_WITHOUT_LEAF)
    x, y, counts = tokens[kept].float(), shares[kept], torch.where(has_leaf, 1, THEIR_WEIGHT)[kept]
    deviation, mean = torch.std_mean(x, 0)
    x = (x - mean) / deviation
    weights = torch.zeros(x.shape[1], len(Kind), requires_grad=True)
    bias = torch.zeros(len(Kind), requires_grad=True)
    optimiser = torch.optim.LBFGS([weights, bias], max_iter=STEPS, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        errors = functional.cross_entropy(x @ weights + bias, y, reduction="none")
        total = errors @ counts / counts.sum() + RIDGE * weights.square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    return torch.vstack([weights / deviation[:, None], bias - mean / deviation @ weights]).detach()


if __name__ == "__main__":
    np.save(WEIGHTS, fit_weights(*drawn_patches(PICTURES)).numpy())
