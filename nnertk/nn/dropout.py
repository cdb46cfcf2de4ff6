"""Dropout that is quick on a CPU."""

import torch
from torch import Tensor, nn

_LEVELS = 2**16


class Dropout(nn.Dropout):
    """On a CPU torch draws a random number for each value, which takes a tenth of a step. Here four share one."""

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.p or values.device.type != "cpu":
            return super().forward(values)
        bits = torch.empty((values.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
        draws = bits.view(torch.int16)[: values.numel()].view(values.shape).float()
        mask = draws.ge_((self.p - 0.5) * _LEVELS).div_(1 - self.p)
        return values * mask.to(values.dtype)
