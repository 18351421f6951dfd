"""The networks that Kaderdina et al. compare. Each regresses the angle between two 128×128 frames."""

from collections.abc import Sequence
from typing import override

from torch import Tensor, nn

from sonokine_training.networks.precision import Float32Linear

PREVOST_WIDTHS = (64, 64, 64, 64)
PREVOST_POOLED_SIDE = 2  # 128 pixels, halved six times
PREVOST_HIDDEN_WIDTH = 512
PREVOST_DROPOUT = 0.25
SEVEN_LAYER_WIDTHS = (256, 128, 64, 32, 16, 8, 4)
LEAKY_RELU_SLOPE = 0.2


class PairNetwork(nn.Module):
    """A stack of layers that ends in one number for each pair of frames."""

    OUTPUTS = ("step_deg",)

    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.layers = nn.Sequential(*layers)

    @override
    def forward(self, pairs: Tensor) -> Tensor:
        """Map `pairs`, shape (batch, channel, 128, 128), to degrees, shape (batch,); float32 under autocast too."""
        return self.layers(pairs)[:, 0]


def _build_prevost_block(in_channels: int, out_channels: int, kernel_size: int) -> list[nn.Module]:
    convolution = nn.Conv2d(in_channels, out_channels, kernel_size, stride=2, padding=kernel_size // 2)
    nn.init.kaiming_normal_(convolution.weight)  # torch's default shrinks the signal at each layer
    return [convolution, nn.ReLU(inplace=True)]


def build_prevost_network(widths: Sequence[int] = PREVOST_WIDTHS) -> PairNetwork:
    """Return Prevost et al.'s network, with one output. `widths` are the filter counts of its four convolutions."""
    return PairNetwork(
        *_build_prevost_block(2, widths[0], kernel_size=5),
        *_build_prevost_block(widths[0], widths[1], kernel_size=5),
        nn.MaxPool2d(2),
        *_build_prevost_block(widths[1], widths[2], kernel_size=3),
        *_build_prevost_block(widths[2], widths[3], kernel_size=3),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Linear(widths[3] * PREVOST_POOLED_SIDE**2, PREVOST_HIDDEN_WIDTH),
        nn.ReLU(),
        nn.Dropout(PREVOST_DROPOUT),
        Float32Linear(PREVOST_HIDDEN_WIDTH, 1),
    )


def build_seven_layer_network(channels: int, widths: Sequence[int] = SEVEN_LAYER_WIDTHS) -> PairNetwork:
    """Return seven strided Conv-BatchNorm-LeakyReLU layers, which reduce a pair to one pixel, and a linear output.

    Args:
        channels: The number of input channels: 2 for the frames, or 4 with their optical flow.
        widths: The filter count of each layer.
    """
    layers: list[nn.Module] = []
    in_channels = channels
    for width in widths:
        layers += [
            nn.Conv2d(in_channels, width, 3, stride=2, padding=1, bias=False),
            nn.BatchNorm2d(width),
            nn.LeakyReLU(LEAKY_RELU_SLOPE, inplace=True),
        ]
        in_channels = width
    return PairNetwork(*layers, nn.Flatten(), Float32Linear(in_channels, 1))
