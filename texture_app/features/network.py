"""timm's networks, read layer by layer. Importing timm takes seconds, so only a call does it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from texture_app.errors import UserError

GLOBAL = -1  # the layer number of the pooled output, the papers' FC

Size = tuple[int, int]  # width, height


class Network(nn.Module):
    """For images of one size, or of any where `size` is None."""

    mean: Tensor
    gain: Tensor

    def __init__(self, name: str, weights: Path | None, size: Size | None) -> None:
        import timm

        super().__init__()
        config = published(name)
        options: dict[str, Any] = {}
        if config.fixed_input_size:
            if size is None:
                raise UserError(
                    f"{name} reads images of one size, so it cannot pool several scales. Choose "
                    "a convolutional backbone, or set shape=square."
                )
            options["img_size"] = size[::-1]
        if weights:
            overlay = {"file": str(weights), "custom_load": False}
            options |= {"pretrained": True, "pretrained_cfg_overlay": overlay}
        self.model: Any = timm.create_model(name, **options)
        self.has_taps = hasattr(self.model, "forward_intermediates")
        if not self.has_taps:
            self.model = timm.create_model(name, features_only=True, **options)
        self.eval().requires_grad_(False)
        self.register_buffer("mean", 255 * torch.tensor(config.mean))
        self.register_buffer("gain", 1 / (255 * torch.tensor(config.std)))
        self.dtype = torch.float32
        width, height = size or (224, 224)
        maps = self._every_layer(torch.zeros(1, 3, height, width))
        self.channels = tuple(grid.shape[1] for grid in maps)
        self.strides = tuple(round(width / grid.shape[3]) for grid in maps)

    def move(self, where: torch.device, dtype: torch.dtype) -> None:
        self.to(where)
        self.model.to(dtype=dtype, memory_format=torch.channels_last)
        self.dtype = dtype

    def forward(self, pixels: Tensor, layers: Sequence[int] | None = None) -> list[Tensor]:
        """From (n, height, width, 3) bytes to an (n, rows, columns, channels) for each layer.

        By default these are all layers and then GLOBAL, so that a layer's number is its index.
        """
        layers = layers or [*range(len(self.channels)), GLOBAL]
        x = ((pixels.float() - self.mean) * self.gain).to(self.dtype).permute(0, 3, 1, 2)
        local = sorted(set(layers) - {GLOBAL}) or [len(self.channels) - 1]
        if not self.has_taps:
            every = self.model(x)
            maps, pooled = [every[layer] for layer in local], every[-1].mean((2, 3))
        elif GLOBAL in layers:
            last, maps = self.model.forward_intermediates(x, indices=local)
            pooled = self.model.forward_head(last, pre_logits=True)
        else:
            maps = self.model.forward_intermediates(
                x, indices=local, stop_early=True, intermediates_only=True
            )
        found = {layer: grid.permute(0, 2, 3, 1) for layer, grid in zip(local, maps, strict=True)}
        if GLOBAL in layers:
            found[GLOBAL] = pooled[:, None, None]
        return [found[layer] for layer in layers]

    def _every_layer(self, x: Tensor) -> list[Tensor]:
        if not self.has_taps:
            return self.model(x)
        maps = self.model.forward_intermediates(x, intermediates_only=True)
        last = getattr(self.model, "feature_info", [{}])[-1].get("module", "")
        if isinstance(dict(self.model.named_modules()).get(last), nn.MaxPool2d):
            maps = maps[:-1]  # VGG lists its closing pooling as a layer
        return maps


def published(name: str) -> Any:
    """timm's record of a backbone's weights and preprocessing."""
    import timm

    try:
        config = timm.models.get_pretrained_cfg(name)
    except RuntimeError:  # a known architecture with an unknown tag
        config = None
    if config is None:
        raise UserError(f"timm has no backbone named {name!r}. Try one such as resnet18.a1_in1k.")
    return config
