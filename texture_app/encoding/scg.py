"""Scaled conjugate gradient (Møller, 1993) on many independent problems at once."""

from collections.abc import Callable

import torch
from torch import Tensor

Loss = Callable[[Tensor, Tensor], Tensor]  # parameters (k, p) of the problems (k,) to losses (k,)

PROBE = 1e-3  # Møller's σ, large enough for a difference of gradients in float32
FIRST_DAMPING = 5e-7  # Møller's λ


def minimise(
    loss: Loss, held_out_loss: Loss, start: Tensor, steps: int, patience: int = 6
) -> Tensor:
    """The parameters (problems, p) at which each problem's held-out loss was lowest.

    A problem stops once `patience` accepted steps in a row have not lowered that loss.
    """
    active = torch.arange(len(start))
    w, best = start, start.clone()
    lowest = held_out_loss(w, active)
    value, gradient = _value_and_gradient(loss, w, active)
    direction = -gradient
    damping = torch.full((len(w),), FIRST_DAMPING)
    failures = torch.zeros(len(w))
    for _ in range(steps):
        length = _dot(direction, direction).clamp_min(1e-30)
        probe = (PROBE / length.sqrt())[:, None]
        _, nearby = _value_and_gradient(loss, w + probe * direction, active)
        bend = _dot(direction, (nearby - gradient) / probe)
        damping = torch.where(bend + damping * length > 0, damping, -2 * bend / length + 1e-12)
        curvature = bend + damping * length
        slope = -_dot(direction, gradient)
        trial = w + (slope / curvature)[:, None] * direction
        trial_value, trial_gradient = _value_and_gradient(loss, trial, active)
        agreement = (2 * curvature * (value - trial_value) / slope**2).nan_to_num(-1.0, 1.0, -1.0)

        accepted = agreement >= 0
        beta = _dot(trial_gradient, trial_gradient - gradient) / slope
        moved = accepted[:, None]
        direction = torch.where(moved, beta[:, None] * direction - trial_gradient, direction)
        w = torch.where(moved, trial, w)
        gradient = torch.where(moved, trial_gradient, gradient)
        value = torch.where(accepted, trial_value, value)
        damping = torch.where(agreement >= 0.75, damping / 4, damping)
        damping = damping + (agreement < 0.25) * curvature * (1 - agreement) / length

        held_out = held_out_loss(w, active)
        better = held_out < lowest[active]
        best[active[better]], lowest[active[better]] = w[better], held_out[better]
        failures = torch.where(better, 0, failures + accepted)
        going = (failures < patience) & (gradient.norm(dim=1) > 1e-6)
        if not going.any():
            break
        if not going.all():
            active, w, value, gradient, direction, damping, failures = (
                state[going] for state in (active, w, value, gradient, direction, damping, failures)
            )
    return best


def _value_and_gradient(loss: Loss, w: Tensor, problems: Tensor) -> tuple[Tensor, Tensor]:
    with torch.enable_grad():
        w = w.detach().requires_grad_()
        values = loss(w, problems)
        return values.detach(), torch.autograd.grad(values.sum(), w)[0]


def _dot(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).sum(1)
