"""Rewrites that make a frozen network faster on a processor without changing what it computes."""

from functools import partial
from itertools import pairwise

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


def tune_for_processor(network: nn.Module, dtype: torch.dtype) -> None:
    x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    for module in network.modules():
        if hasattr(module, "fused_attn") and dtype == torch.bfloat16:
            module.fused_attn = False  # type: ignore[assignment]  # plain products are faster
        if type(module) is nn.Linear and x86 and torch.backends.mkldnn.is_available():
            # oneDNN would otherwise lay the weights out again for every batch.
            packed = torch.ops.mkldnn._reorder_linear_weight(module.weight, USUAL_ROWS)
            module.forward = partial(_packed_linear, packed, module.bias)  # type: ignore[method-assign]


def _packed_linear(weight: Tensor, bias: Tensor | None, x: Tensor) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
