"""Pretrained timm networks, read layer by layer."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from texture_app.errors import UserError, is_out_of_memory
from texture_app.features.hardware import device, precision
from texture_app.features.tuning import fold_batch_norms, fold_layer_scales, tune_for_processor
from texture_app.features.weights import weights_digest, weights_file
from texture_app.progress import SILENT, Progress

GLOBAL = -1  # the layer number of the pooled output, the papers' FC

Size = tuple[int, int]  # width, height
_loading = threading.Lock()


class Backbone:
    """A network for images of one size, or of any where `size` is None."""

    def __init__(self, name: str, weights: Path | None, size: Size | None) -> None:
        import timm

        config = _published(name)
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
        self.network: Any = timm.create_model(name, **options)
        self.has_taps = hasattr(self.network, "forward_intermediates")
        if not self.has_taps:
            self.network = timm.create_model(name, features_only=True, **options)
        self.device = device()
        self.dtype = precision(self.device)
        self.network.eval().requires_grad_(False)
        if type(self.network) is timm.models.ResNet:
            fold_batch_norms(self.network)
        perceptrons = [m for m in self.network.modules() if type(m) is timm.layers.Mlp]
        for block in self.network.modules():
            if type(block) is timm.models.vision_transformer.Block and block.mlp in perceptrons:
                fold_layer_scales(block)
        self.network.to(self.device, self.dtype, memory_format=torch.channels_last)
        if self.device.type == "cpu":
            tune_for_processor(self.network, perceptrons, self.dtype)
        self.mean = 255 * torch.tensor(config.mean, device=self.device)
        self.deviation = 255 * torch.tensor(config.std, device=self.device)
        width, height = size or (224, 224)
        maps = self._every_layer(self._standardise(torch.zeros(1, height, width, 3)))
        self.channels = tuple(grid.shape[1] for grid in maps)
        self.strides = tuple(round(width / grid.shape[3]) for grid in maps)

    def __call__(self, pixels: Tensor, layers: Sequence[int]) -> dict[int, Tensor]:
        """One pass from (n, height, width, 3) bytes to an (n, rows, columns, channels) a layer."""
        x = self._standardise(pixels)
        local = sorted(set(layers) - {GLOBAL}) or [len(self.channels) - 1]
        if not self.has_taps:
            every = self.network(x)
            maps, pooled = [every[layer] for layer in local], every[-1].mean((2, 3))
        elif GLOBAL in layers:
            last, maps = self.network.forward_intermediates(x, indices=local)
            pooled = self.network.forward_head(last, pre_logits=True)
        else:
            maps = self.network.forward_intermediates(
                x, indices=local, stop_early=True, intermediates_only=True
            )
        found = {layer: grid.permute(0, 2, 3, 1) for layer, grid in zip(local, maps, strict=True)}
        if GLOBAL in layers:
            found[GLOBAL] = pooled[:, None, None]
        return {layer: found[layer].cpu() for layer in layers}

    def _standardise(self, pixels: Tensor) -> Tensor:
        row = pixels.shape[2], 1  # whole rows at a time are much faster than three channels
        x = pixels.to(self.device, torch.float32, copy=True)
        x.sub_(self.mean.repeat(row)).div_(self.deviation.repeat(row))
        return x.to(self.dtype).permute(0, 3, 1, 2)

    def _every_layer(self, x: Tensor) -> list[Tensor]:
        if not self.has_taps:
            return self.network(x)
        maps = self.network.forward_intermediates(x, intermediates_only=True)
        last = getattr(self.network, "feature_info", [{}])[-1].get("module", "")
        if isinstance(dict(self.network.named_modules()).get(last), nn.MaxPool2d):
            maps = maps[:-1]  # VGG lists its closing pooling as a layer
        return maps


def find_weights(name: str, progress: Progress = SILENT) -> Path:
    config = _published(name)
    full_name = f"{config.architecture}.{config.tag}" if config.tag else name
    return weights_file(full_name, config.hf_hub_id, progress)


def load_backbone(name: str, digest: str, size: Size | None) -> Backbone:
    """The network with exactly the weights whose SHA-256 is `digest`."""
    path = find_weights(name)
    if weights_digest(path) != digest:
        raise UserError(
            f"The weights of {name} in {path} differ from those that the model was trained with. "
            "Put the original weights there, or train the model again."
        )
    with _loading:
        return _build(name, path, digest, size, precision(device()))


@lru_cache(maxsize=4)
def _build(name: str, path: Path, digest: str, size: Size | None, dtype: torch.dtype) -> Backbone:
    try:
        return Backbone(name, path, size)
    except (SafetensorError, RuntimeError, AssertionError, TypeError) as error:
        if is_out_of_memory(error):
            raise
        raise UserError(
            f"{name} cannot be run at {size or 'any size'} with the weights in {path} "
            f"({str(error).splitlines()[0]}). Change the width, or delete the file to renew it."
        ) from error


def _published(name: str) -> Any:
    import timm

    try:
        config = timm.models.get_pretrained_cfg(name)
    except RuntimeError:  # a known architecture with an unknown tag
        config = None
    if config is None:
        raise UserError(f"timm has no backbone named {name!r}. Try one such as resnet18.a1_in1k.")
    return config
