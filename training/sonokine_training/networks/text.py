"""The network that finds burned-in text. `sonokine.freehand.text_network` defines its input and output."""

from typing import override

import torch
from torch import Tensor, nn

from sonokine.freehand.text_network import FEATURE_COUNT
from sonokine_training.networks.layers import build_normalized_convolution

PRIOR_LOGIT = -2.0


class TextNetwork(nn.Module):
    """Fully convolutional, with a receptive field of 88 pixels, for any input whose sides are multiples of 8."""

    def __init__(self) -> None:
        super().__init__()
        head = nn.Conv2d(40, 1, kernel_size=1)
        assert head.bias is not None
        nn.init.constant_(head.bias, PRIOR_LOGIT)
        self.layers = nn.Sequential(
            build_normalized_convolution(FEATURE_COUNT, 16, kernel_size=4, stride=2),
            build_normalized_convolution(16, 24, stride=2),
            build_normalized_convolution(24, 24),
            build_normalized_convolution(24, 40, stride=2),
            build_normalized_convolution(40, 40),
            build_normalized_convolution(40, 40, kernel_size=5),
            build_normalized_convolution(40, 40),
            head,
        )

    def compute_logits(self, features: Tensor) -> Tensor:
        """Map `features`, shape (image, 2, row, column), to logits of shape (image, 1, row / 8, column / 8)."""
        return self.layers(features.contiguous(memory_format=torch.channels_last))

    @override
    def forward(self, features: Tensor) -> Tensor:
        return torch.sigmoid(self.compute_logits(features))
