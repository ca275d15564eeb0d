"""A vision transformer's linear layers in int8, in the form that OpenVINO runs fastest.

No image of the user's sets a range, so descriptors depend on the weights and the image alone.
Drawn pictures suffice after a layer norm, whose output is bounded. Elsewhere a real image wakes
channels that no drawing does, and fixed ranges would clip them, so each token gets its own.
"""

from typing import Any, Literal

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFilter
from torch import Tensor, nn

from texture_app.features.network import Network, Size

PICTURES = 16
GELU_FLOOR = -0.17  # GELU gives no less

Input = Literal["normalised", "attention", "gelu"]  # what comes before a linear layer


class Int8Linear(nn.Module):
    """Unsigned bytes times signed ones, as a 1 × 1 convolution.

    As a matrix product, OpenVINO's int8 is slower than float32 on processors without VNNI.
    """

    def __init__(self, linear: nn.Linear, after: Input, seen: Tensor) -> None:
        """`seen` is (3, pictures, channels): the input's least, mean and greatest values."""
        super().__init__()
        self.after = after
        mean = seen[1].mean(0)
        reach = torch.maximum(seen[2].amax(0) - mean, mean - seen[0].amin(0))
        reach += 0.5 * reach.median()
        # SmoothQuant (Xiao and others, 2023): input and weights share a channel's wide range.
        share = 0.8 if after == "normalised" else 0.5
        pull = linear.weight.norm(dim=0)
        step = reach**share / pull.clamp_min(1e-3 * pull.mean()) ** (1 - share)
        step *= (reach / step).max() / 127
        origin = torch.full_like(mean, GELU_FLOOR) if after == "gelu" else mean
        self.gain, self.offset = 1 / step, -origin / step

        levels, scale = round_weights(linear.weight * step)
        self.levels, self.scale = levels[:, :, None, None], scale[:, :, None, None]
        rounded = levels * scale
        # The mean input still gives exactly what it gave.
        self.bias = linear(mean) - rounded @ (mean * self.gain + self.offset)
        self.unshift = -128 * rounded.sum(1)

    def forward(self, x: Tensor) -> Tensor:
        x = x * self.gain + self.offset
        if self.after == "normalised":
            return self._multiply(x + 128, self.unshift + self.bias)
        if self.after == "gelu":
            step = x.amax(-1, keepdim=True) * (1 / 255) + 1e-6
            return self._multiply(x * (1 / step), None) * step + self.bias
        step = x.abs().amax(-1, keepdim=True) * (1 / 127) + 1e-6
        return self._multiply(x * (1 / step) + 128, self.unshift) * step + self.bias

    def _multiply(self, x: Tensor, bias: Tensor | None) -> Tensor:
        row = torch.fake_quantize_per_tensor_affine(x, 1.0, 0, 0, 255)[:, None].permute(0, 3, 1, 2)
        return torch.conv2d(row, self.levels.float() * self.scale, bias).permute(0, 2, 3, 1)[:, 0]


def round_weights(weights: Tensor) -> tuple[Tensor, Tensor]:
    """(outputs, inputs) as int8 levels and a scale for each output.

    Without VNNI, a processor adds each two neighbouring products in 16 bits, and saturates. So two
    neighbouring levels may add up to 128 at most, which loses less than halving every level does.
    """
    pairs = weights.unflatten(1, (-1, 2)).sum(2)
    scale = torch.cat([weights, pairs], 1).abs().amax(1, keepdim=True).clamp_min(1e-12) / 127
    return (weights / scale).round().to(torch.int8), scale


def quantise(network: Network, size: Size) -> None:
    """Replaces the linear layers of a transformer with GELU, such as DINOv2."""
    places: list[tuple[Any, str, Input]] = []
    for depth, block in enumerate(network.model.blocks):
        places += [(block.attn, "qkv", "normalised"), (block.attn, "proj", "attention")]
        if depth:  # in int8, the first perceptron alone would double the error on white paper
            places += [(block.mlp, "fc1", "normalised"), (block.mlp, "fc2", "gelu")]
    seen: dict[nn.Module, list[Tensor]] = {getattr(owner, name): [] for owner, name, _ in places}

    def note(linear: nn.Module, inputs: tuple[Tensor]) -> None:
        (x,) = inputs
        seen[linear].append(torch.stack([x.amin(1), x.mean(1), x.amax(1)]))

    hooks = [linear.register_forward_pre_hook(note) for linear in seen]
    for seed in range(PICTURES):
        network(drawn_picture(seed, size))
    for hook in hooks:
        hook.remove()
    for owner, name, after in places:
        linear = getattr(owner, name)
        setattr(owner, name, Int8Linear(linear, after, torch.cat(seen[linear], dim=1)))


def drawn_picture(seed: int, size: Size) -> Tensor:
    """(1, height, width, 3) bytes: from one to hundreds of discs, lines or shards, mottled."""
    rng = np.random.default_rng(seed)
    ground, contrast = rng.uniform(30, 220) + rng.normal(0, 25, 3), rng.uniform(15, 80)

    def colour() -> tuple[int, ...]:
        shade = ground + contrast * (rng.normal() + rng.normal(0, 0.4, 3))
        return tuple(shade.clip(0, 255).astype(int).tolist())

    image = Image.new("RGB", (448, 448), colour())
    pen, count = ImageDraw.Draw(image), int(np.exp(rng.uniform(0, 6.5)))
    for _ in range(count):
        centre, radius = rng.uniform(0, 448, 2), 448 / (count + 3) ** 0.5 * rng.lognormal(0, 0.6)
        corners = (centre + rng.normal(0, radius, (4, 2))).ravel().tolist()
        if seed % 3 == 0:
            pen.circle(centre.tolist(), 0.7 * radius, colour())
        elif seed % 3 == 1:
            pen.line(corners, colour(), int(rng.integers(1, 9)))
        else:
            pen.polygon(corners, colour())
    pixels = np.asarray(image.resize(size), float)
    for cells in (4, 16, 64, 192):
        mottle = rng.lognormal(0, rng.uniform(0, 0.2), (cells, cells)).astype(np.float32)
        pixels *= np.asarray(Image.fromarray(mottle).resize(size))[..., None]
    image = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
    blurred = image.filter(ImageFilter.GaussianBlur(rng.uniform(0, 1.2)))
    return torch.from_numpy(np.array(blurred))[None]
