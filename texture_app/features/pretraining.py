"""Training the autoencoder on random crops. Labels play no part."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional

from texture_app.data.images import read_samples
from texture_app.data.samples import Sample
from texture_app.encoding.arrays import seeded
from texture_app.errors import UserError
from texture_app.features.autoencoder import SIDE, Autoencoder, UNet, to_input
from texture_app.features.hardware import device, lane, precision
from texture_app.features.pixels import to_pixels
from texture_app.progress import SILENT, Progress

CROP, BATCH, LEARNING_RATE = 48, 16, 1e-3
MOST_IMAGES = 2000
CHECKPOINT_STEPS = 20


def checkpoints(
    start: Autoencoder, samples: Sequence[Sample], steps: int, progress: Progress = SILENT
) -> Iterator[Autoencoder]:
    """Train `start` for `steps` more steps, and yield it now and then, last at the end.

    Each step's crops depend on its number alone, so a resumed run equals an unbroken one.
    """
    if not samples:
        raise UserError("There are no readable images to pretrain on. Choose another folder.")
    training, held_out = _divide(samples)
    pixels = _read(training, progress.part(0, 0.05))
    checks = _crops(_read(held_out, progress.part(0.05, 0.05)), 32, seeded(0)) if held_out else None
    current = replace(start, seen=tuple(sorted({*start.seen, *(s.image_id for s in training)})))

    with lane(device()):
        network = start.build().to(device())
        optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE)
        for name, (first, second) in start.moments.items():
            parameter = network.get_parameter(name)
            optimiser.state[parameter] = {
                "step": torch.tensor(float(start.steps)),
                "exp_avg": torch.empty_like(parameter).copy_(first),
                "exp_avg_sq": torch.empty_like(parameter).copy_(second),
            }
    losses = []
    numbers = range(start.steps + 1, start.steps + steps + 1)
    for step in progress.part(0.05, 1).each(numbers, "Pretraining the autoencoder"):
        generator = seeded(start.seed * 1_000_003 + step)
        with lane(device()):
            loss = _loss(network, _crops(pixels, BATCH, generator), start.noise, generator)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            losses.append(loss.item())
        if step % CHECKPOINT_STEPS and step != numbers[-1]:
            continue
        with torch.no_grad(), lane(device()):
            check = (
                None if checks is None else _loss(network, checks, start.noise, seeded(0)).item()
            )
        states = {name: optimiser.state[p] for name, p in network.named_parameters()}
        current = replace(
            current,
            weights={name: _copy(p) for name, p in network.named_parameters()},
            moments={n: (_copy(s["exp_avg"]), _copy(s["exp_avg_sq"])) for n, s in states.items()},
            history=(*current.history, (step, sum(losses) / len(losses), check)),
        )
        losses.clear()
        yield current


def _divide(samples: Sequence[Sample]) -> tuple[list[Sample], list[Sample]]:
    """Every tenth specimen is held out, to show whether the network only memorises."""
    by_content = sorted(samples, key=lambda sample: sample.key)[:MOST_IMAGES]
    specimens = list(dict.fromkeys(sample.specimen for sample in by_content))
    held = set(specimens[1::10])
    return (
        [sample for sample in by_content if sample.specimen not in held],
        [sample for sample in by_content if sample.specimen in held],
    )


def _read(samples: Sequence[Sample], progress: Progress) -> Tensor:
    images = zip(progress.each(samples, "Reading images"), read_samples(samples), strict=True)
    return torch.cat([to_pixels([image], (SIDE, SIDE)) for _, image in images])


def _crops(pixels: Tensor, count: int, generator: torch.Generator) -> Tensor:
    images = torch.randint(len(pixels), (count,), generator=generator)
    corners = torch.randint(SIDE - CROP + 1, (count, 2), generator=generator).tolist()
    crops = [
        pixels[i, y : y + CROP, x : x + CROP] for i, (y, x) in zip(images, corners, strict=True)
    ]
    return to_input(torch.stack(crops))


def _loss(network: UNet, clean: Tensor, noise: float, generator: torch.Generator) -> Tensor:
    where = device()
    noisy = clean + noise * torch.randn(clean.shape, generator=generator)
    with torch.autocast(where.type, torch.bfloat16, enabled=precision(where) == torch.bfloat16):
        rebuilt = network(noisy.to(where))
    return functional.mse_loss(rebuilt, clean.to(where))


def _copy(tensor: Tensor) -> Tensor:
    with lane(device()):
        return tensor.detach().to("cpu", copy=True)
