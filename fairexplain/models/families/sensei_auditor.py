"""inFairness's auditor for SenSeI, bit for bit, with the gradient of its ReLU network written out.

The auditor's steps are nearly all of a fit. On batches this small, autograd and an optimizer object
cost several times as much as the arithmetic does.
"""

from __future__ import annotations

from typing import Any

import torch
from inFairness.auditor import SenSeIAuditor

#: torch's defaults for Adam.
_DECAY, _SQUARE_DECAY, _EPSILON = 0.9, 0.999, 1e-8


class ReluAuditor(SenSeIAuditor):
    """For linear layers with a ReLU between each two, and a squared Euclidean output distance."""

    @torch.no_grad()
    def generate_worst_case_examples(
        self, network: Any, x: torch.Tensor, lambda_param: torch.Tensor
    ) -> torch.Tensor:
        """Adam's ascent on the change in output, less ``lambda_param`` times the fair distance."""
        layers, sigma = [(each.weight, each.bias) for each in network[::2]], self.distance_x.sigma
        delta = torch.rand_like(x) * (self.max_noise - self.min_noise) + self.min_noise
        mean, square, before = torch.zeros_like(x), torch.zeros_like(x), network(x)
        for step in range(1, self.num_steps + 1):
            apart = x - (moved := x + delta)
            pull = (apart @ sigma).mul_(lambda_param).add_((lambda_param * apart) @ sigma.T)
            gradient = _output_gradient(layers, moved, before).sub_(pull)
            mean.lerp_(gradient, 1 - _DECAY)
            square.mul_(_SQUARE_DECAY).addcmul_(gradient, gradient, value=1 - _SQUARE_DECAY)
            scale = square.sqrt().div_((1 - _SQUARE_DECAY**step) ** 0.5).add_(_EPSILON)
            delta.addcdiv_(mean, scale, value=-self.lr / (1 - _DECAY**step))
        return x + delta


def _output_gradient(
    layers: list[tuple[torch.Tensor, torch.Tensor]], x: torch.Tensor, before: torch.Tensor
) -> torch.Tensor:
    """Of minus the squared distance between the network's outputs and ``before``."""
    inputs = [x]
    for weight, bias in layers[:-1]:
        inputs.append(torch.nn.functional.linear(inputs[-1], weight, bias).relu_())
    gradient = 2 * (before - torch.nn.functional.linear(inputs[-1], *layers[-1]))
    for (weight, _), active in zip(layers[:0:-1], inputs[:0:-1], strict=True):
        gradient = (gradient @ weight).mul_(active.sign_())  # a ReLU's slope is its output's sign
    return gradient @ layers[0][0]
