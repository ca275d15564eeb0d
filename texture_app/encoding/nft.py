"""The discriminative feature transformation (NFT): a small network for each block of a vector."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from texture_app.encoding.arrays import unit
from texture_app.encoding.networks import Networks, Objective, join_networks, train_networks
from texture_app.encoding.parallel import parallel_map
from texture_app.encoding.stage import Stage
from texture_app.progress import SILENT, Progress

INPUTS_AT_ONCE = 600_000  # numbers in a batch of blocks: it stays within the processor's cache


@dataclass(frozen=True)
class BlockEnsemble(Stage, tag="block-ensemble"):
    columns: Tensor  # (networks, block): the dimensions that each network reads; -1 is padding
    networks: Networks

    def __call__(self, x: Tensor) -> Tensor:
        """v = W₂·tanh(W₁x + b₁) + b₂ for each block, at length one, joined."""
        return unit(self.networks(_gather(x, self.columns))).transpose(0, 1).flatten(1)


def block_columns(part_lengths: Sequence[int], block: int) -> Tensor:
    """Contiguous blocks that never straddle two parts."""
    parts = torch.arange(sum(part_lengths)).split(list(part_lengths))
    padded = [functional.pad(part, (0, -len(part) % block), value=-1) for part in parts]
    return torch.cat(padded).view(-1, block)


def fit_block_ensemble(
    x: Tensor, columns: Tensor, objective: Objective, seed: int, progress: Progress = SILENT
) -> BlockEnsemble:
    """Train a network on each block of (n, d) vectors, and keep its hidden layers."""
    batches = torch.arange(len(columns)).split(max(1, INPUTS_AT_ONCE // len(x) // columns.shape[1]))

    def train(blocks: Tensor) -> Networks:
        seeds = (blocks + seed * len(columns)).tolist()
        networks = train_networks(_gather(x, columns[blocks]), objective, seeds, progress.check)
        return networks.first_layers(len(objective.hidden))

    stage = f"Training {len(columns):,} small networks"
    return BlockEnsemble(
        columns, join_networks(list(parallel_map(train, batches, progress, stage)))
    )


def _gather(x: Tensor, columns: Tensor) -> Tensor:
    return (x[:, columns].float() * (columns >= 0)).transpose(0, 1).contiguous()
