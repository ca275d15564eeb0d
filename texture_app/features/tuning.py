"""Rewrites that make a frozen network faster on a processor without changing what it computes."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

USUAL_ROWS = 512  # a hint only


def fold_batch_norms(network: nn.Module) -> None:
    """Only for networks, such as ResNets, whose norms directly follow the convolution before."""
    for parent in list(network.modules()):
        for (name, convolution), (norm_name, norm) in pairwise(list(parent.named_children())):
            if type(convolution) is nn.Conv2d and type(norm) is nn.BatchNorm2d:
                setattr(parent, name, fuse_conv_bn_eval(convolution, norm))
                setattr(parent, norm_name, nn.Identity())


def fold_layer_scales(block: Any) -> None:
    """Moves a transformer block's scales into the linear layers that they follow."""
    for name, linear in (("ls1", block.attn.proj), ("ls2", block.mlp.fc2)):
        if (gamma := getattr(getattr(block, name), "gamma", None)) is not None:
            linear.weight.mul_(gamma[:, None])
            if linear.bias is not None:
                linear.bias.mul_(gamma)
            setattr(block, name, nn.Identity())


def tune_for_processor(network: nn.Module, perceptrons: Sequence[Any], dtype: torch.dtype) -> None:
    """`perceptrons` are those of its modules that apply their `act` to their `fc1`."""
    for module in network.modules():
        if hasattr(module, "fused_attn") and dtype == torch.bfloat16:
            module.fused_attn = False  # type: ignore[assignment]  # plain products are faster
    x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    if not (x86 and torch.backends.mkldnn.is_available()):
        return
    # oneDNN would otherwise lay the weights out again for every batch.
    packed = {
        module: torch.ops.mkldnn._reorder_linear_weight(module.weight, USUAL_ROWS)
        for module in network.modules()
        if type(module) is nn.Linear
    }
    for linear, weight in packed.items():
        linear.forward = partial(_packed_linear, weight, linear.bias, "none")  # type: ignore[method-assign]
    for mlp in perceptrons:
        if type(mlp.act) is nn.GELU and mlp.act.approximate == "none" and mlp.fc1 in packed:
            mlp.fc1.forward = partial(_packed_linear, packed[mlp.fc1], mlp.fc1.bias, "gelu")
            mlp.act = nn.Identity()


def _packed_linear(weight: Tensor, bias: Tensor | None, activation: str, x: Tensor) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, activation, [], "none")
