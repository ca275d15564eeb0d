"""Many small tanh networks of one shape, held and trained as batched tensors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor
from torch.nn import functional

from texture_app.encoding.arrays import seeded
from texture_app.encoding.scg import Loss, minimise
from texture_app.encoding.stage import Stage


@dataclass(frozen=True)
class Networks(Stage, tag="networks"):
    sizes: tuple[int, ...]  # the inputs, then each layer's units
    parameters: Tensor  # (networks, p): each layer's weights, then its biases
    centre: Tensor  # (networks, 1, inputs); with `gain` it maps the training inputs to [-1, 1]
    gain: Tensor

    def __call__(self, x: Tensor) -> Tensor:
        """(networks, n, inputs) to the last layer's output, before any tanh."""
        return _forward(self.parameters, self.sizes, (x - self.centre) * self.gain)

    def first_layers(self, count: int) -> "Networks":
        sizes = self.sizes[: count + 1]
        kept = self.parameters[:, : sum(_layer_lengths(sizes))]
        return Networks(sizes, kept.clone(), self.centre, self.gain)


def join_networks(parts: Sequence[Networks]) -> Networks:
    stacked = zip(*((part.parameters, part.centre, part.gain) for part in parts), strict=True)
    return Networks(parts[0].sizes, *(torch.cat(tensors) for tensors in stacked))


@dataclass(frozen=True)
class Objective:
    """What networks learn: to name `labels`, or with none to rebuild their input."""

    hidden: tuple[int, ...]
    labels: Tensor | None
    held_out: Tensor  # a mask of the rows that decide when to stop
    steps: int


def train_networks(
    x: Tensor,
    objective: Objective,
    seeds: Sequence[int],
    on_step: Callable[[], None] = lambda: None,
) -> Networks:
    """One network for each block of x (networks, n, inputs). None affects another."""
    low, high = x.amin(1, keepdim=True), x.amax(1, keepdim=True)
    centre, gain = (low + high) / 2, torch.where(high > low, 2 / (high - low), 0)
    x = (x - centre) * gain
    outputs = x.shape[2] if objective.labels is None else int(objective.labels.max()) + 1
    sizes = (x.shape[2], *objective.hidden, outputs)

    def loss_on(rows: Tensor) -> Loss:
        inputs = x[:, rows]

        def loss(parameters: Tensor, networks: Tensor) -> Tensor:
            on_step()
            own = inputs if len(networks) == len(inputs) else inputs[networks]
            output = _forward(parameters, sizes, own)
            if objective.labels is None:
                return (output - own).square().mean((1, 2))
            wanted = objective.labels[rows].repeat(len(networks))
            losses = functional.cross_entropy(output.flatten(0, 1), wanted, reduction="none")
            return losses.view(len(networks), -1).mean(1)

        return loss

    training = loss_on(~objective.held_out)
    stopping = loss_on(objective.held_out) if objective.held_out.any() else training
    start = torch.stack([_initial(sizes, seed) for seed in seeds])
    return Networks(sizes, minimise(training, stopping, start, objective.steps), centre, gain)


def _layer_lengths(sizes: Sequence[int]) -> list[int]:
    return [length for inputs, units in pairwise(sizes) for length in (inputs * units, units)]


def _forward(parameters: Tensor, sizes: Sequence[int], x: Tensor) -> Tensor:
    pieces = parameters.split(_layer_lengths(sizes), dim=1)
    for layer, shape in enumerate(pairwise(sizes)):
        weights, biases = pieces[2 * layer].unflatten(1, shape), pieces[2 * layer + 1][:, None]
        x = torch.baddbmm(biases, x.tanh() if layer else x, weights)
    return x


def _initial(sizes: Sequence[int], seed: int) -> Tensor:
    generator = seeded(seed)
    pieces = []
    for inputs, units in pairwise(sizes):
        pieces += [
            torch.randn(inputs * units, generator=generator) / inputs**0.5,
            torch.zeros(units),
        ]
    return torch.cat(pieces)
