"""The U-Net autoencoder of the filter-bank paper, and its file."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional

from texture_app.archive import read_archive, write_archive
from texture_app.data.arguments import checked_path
from texture_app.encoding.stage import Stage
from texture_app.features.pixels import to_pixels

WIDTHS = (16, 32, 64, 128)  # three encoder blocks, then the bottleneck
SIDE = 128  # images are resized to this square


def _block(inputs: int, outputs: int) -> nn.Module:
    convolutions = [nn.Conv2d(width, outputs, 3, padding=1) for width in (inputs, outputs)]
    for convolution in convolutions:
        nn.init.kaiming_normal_(convolution.weight)
    return nn.Sequential(convolutions[0], nn.ReLU(True), convolutions[1], nn.ReLU(True))


class UNet(nn.Module):
    def __init__(self, skips: bool) -> None:
        super().__init__()
        self.skips = skips
        self.down = nn.ModuleList(map(_block, (3, *WIDTHS), WIDTHS))
        rising = WIDTHS[-2::-1]
        self.up = nn.ModuleList(nn.ConvTranspose2d(2 * width, width, 2, 2) for width in rising)
        self.merge = nn.ModuleList(_block(width * (1 + skips), width) for width in rising)
        self.output = nn.Conv2d(WIDTHS[0], 3, 1)

    def encode(self, x: Tensor) -> list[Tensor]:
        """Equations 1 and 2: each block's map, the bottleneck last. `x` runs from 0 to 1."""
        maps: list[Tensor] = []
        for block in self.down:
            maps.append(block(functional.max_pool2d(maps[-1], 2) if maps else 4 * (x - 0.5)))
        return maps

    def forward(self, x: Tensor) -> Tensor:
        *skipped, x = self.encode(x)
        for up, merge, skip in zip(self.up, self.merge, reversed(skipped), strict=True):
            x = merge(torch.cat([skip, up(x)], dim=1) if self.skips else up(x))
        return self.output(x).float() / 4 + 0.5


@dataclass(frozen=True, eq=False)
class Reconstruction:
    original: Image.Image
    rebuilt: Image.Image
    error: Image.Image  # brighter is worse; white is an error of a quarter of the range
    psnr: float  # decibels


@dataclass(frozen=True, eq=False)
class Autoencoder(Stage, tag="u-net"):
    skips: bool
    noise: float  # the deviation of the noise added to inputs; 0 for the plain autoencoder
    seed: int
    weights: dict[str, Tensor]  # by their names in `UNet`
    moments: dict[str, tuple[Tensor, Tensor]] = field(default_factory=dict)  # Adam's, to resume
    history: tuple[tuple[int, float, float | None], ...] = ()  # step, training and held-out loss
    seen: tuple[str, ...] = ()  # the `image_id` of every image that it trained on

    @property
    def steps(self) -> int:
        return self.history[-1][0] if self.history else 0

    def build(self) -> UNet:
        network = UNet(self.skips)
        network.load_state_dict(self.weights)
        return network.to(memory_format=torch.channels_last)

    @cached_property
    def network(self) -> UNet:
        return self.build().requires_grad_(False)

    def reconstruct(self, image: Image.Image) -> Reconstruction:
        original = to_input(to_pixels([image], (SIDE, SIDE)))
        rebuilt = self.network(original).clamp(0, 1)
        difference = rebuilt - original
        error = (4 * difference.abs().mean(1, keepdim=True)).clamp(0, 1).expand_as(original)
        pictures = (255 * torch.cat([original, rebuilt, error])).round().byte().permute(0, 2, 3, 1)
        before, after, errors = (Image.fromarray(picture.numpy()) for picture in pictures)
        psnr = -10 * math.log10(float(difference.square().mean()) + 1e-12)
        return Reconstruction(before, after, errors, psnr)

    def save(self, path: Path | str) -> None:
        write_archive(Path(path), self)


def load_autoencoder(path: Path | str) -> Autoencoder:
    """Open the autoencoder that `pretrain` wrote at `path`, in this release or an earlier one."""
    return read_archive(
        checked_path(path, "an autoencoder or its path"), Autoencoder, "autoencoder"
    )


def untrained_autoencoder(skips: bool, noise: float, seed: int) -> Autoencoder:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return Autoencoder(skips, noise, seed, dict(UNet(skips).state_dict()))


def to_input(pixels: Tensor) -> Tensor:
    return pixels.permute(0, 3, 1, 2) / 255
