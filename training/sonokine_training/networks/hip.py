"""A small U-Net that segments a coronal image of a hip, locates its landmarks and scores its plane."""

from typing import NamedTuple, override

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sonokine.hip_dysplasia.network_interface import (
    LANDMARK_NAMES,
    LANDMARK_STRIDE,
    MASK_NAMES,
    ORIENTATION_COUNT,
    SCORE_NAMES,
)
from sonokine_training.networks.layers import build_normalized_convolution

WIDTHS = (16, 32, 64, 96)  # channels at 1/2, 1/4, 1/8 and 1/16 of the input's resolution
ATTENTION_MAP_COUNT = 4
SUMMARY_WIDTH = 96
# Initial logits near each target's prior probability, so that the first steps are not spent learning it.
MASK_PRIOR_LOGIT = -3.5
LANDMARK_PRIOR_LOGIT = -5.5


class HipOutputs(NamedTuple):
    """The outputs that `sonokine.hip_dysplasia.network_interface` describes, as logits or as probabilities."""

    masks: Tensor
    landmarks: Tensor
    scores: Tensor
    orientation: Tensor
    plane_offset: Tensor


class _EncoderStage(nn.Module):
    """Halves the resolution, then adds `layer_count` residual convolutions."""

    def __init__(self, in_channels: int, out_channels: int, layer_count: int) -> None:
        super().__init__()
        self.downsample = build_normalized_convolution(in_channels, out_channels, stride=2)
        self.layers = nn.ModuleList(
            build_normalized_convolution(out_channels, out_channels) for _ in range(layer_count)
        )

    @override
    def forward(self, features: Tensor) -> Tensor:
        features = self.downsample(features)
        for layer in self.layers:
            features = features + layer(features)
        return features


class _DecoderStage(nn.Module):
    """Doubles the resolution, and merges the encoder's features."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.projection = nn.Conv2d(in_channels, out_channels, kernel_size=1)
        self.merge = build_normalized_convolution(out_channels, out_channels)

    @override
    def forward(self, coarse: Tensor, skip: Tensor) -> Tensor:
        return self.merge(skip + F.interpolate(self.projection(coarse), scale_factor=2, mode="nearest"))


class _SummaryHead(nn.Module):
    """Pools features by attention, so that the whole image's outputs do not depend on the area around the hip."""

    def __init__(self, in_channels: int, output_count: int) -> None:
        super().__init__()
        self.attention = nn.Conv2d(in_channels, ATTENTION_MAP_COUNT, kernel_size=1)
        self.hidden = nn.Linear(ATTENTION_MAP_COUNT * in_channels, SUMMARY_WIDTH)
        self.output = nn.Linear(SUMMARY_WIDTH, output_count)

    @override
    def forward(self, features: Tensor) -> Tensor:
        weights = self.attention(features).flatten(2).softmax(-1)
        pooled = weights @ features.flatten(2).transpose(1, 2)
        return self.output(F.relu(self.hidden(pooled.flatten(1))))


class HipNetwork(nn.Module):
    """Fully convolutional, for any input whose sides are multiples of 16."""

    def __init__(self) -> None:
        super().__init__()
        half, quarter, eighth, sixteenth = WIDTHS
        self.stem = build_normalized_convolution(1, half, kernel_size=6, stride=LANDMARK_STRIDE)
        self.encoder_quarter = _EncoderStage(half, quarter, layer_count=1)
        self.encoder_eighth = _EncoderStage(quarter, eighth, layer_count=1)
        self.encoder_sixteenth = _EncoderStage(eighth, sixteenth, layer_count=3)
        self.decoder_eighth = _DecoderStage(sixteenth, eighth)
        self.decoder_quarter = _DecoderStage(eighth, quarter)
        self.decoder_half = _DecoderStage(quarter, half)
        self.mask_head = nn.Conv2d(half, len(MASK_NAMES), kernel_size=1)
        self.landmark_head = nn.Conv2d(half, len(LANDMARK_NAMES), kernel_size=1)
        self.summary_sizes = [len(SCORE_NAMES), ORIENTATION_COUNT, 1]
        self.summary_head = _SummaryHead(sixteenth, sum(self.summary_sizes))
        for head, logit in ((self.mask_head, MASK_PRIOR_LOGIT), (self.landmark_head, LANDMARK_PRIOR_LOGIT)):
            assert head.bias is not None
            nn.init.constant_(head.bias, logit)

    def compute_logits(self, image: Tensor) -> HipOutputs:
        """Return the outputs before their activations, for `image` of shape (frame, 1, row, column), from 0 to 1."""
        half = self.stem(image)
        quarter = self.encoder_quarter(half)
        eighth = self.encoder_eighth(quarter)
        sixteenth = self.encoder_sixteenth(eighth)
        decoded = self.decoder_half(self.decoder_quarter(self.decoder_eighth(sixteenth, eighth), quarter), half)
        masks = F.interpolate(self.mask_head(decoded).contiguous(), scale_factor=LANDMARK_STRIDE, mode="bilinear")
        scores, orientation, plane_offset = self.summary_head(sixteenth).split(self.summary_sizes, 1)
        return HipOutputs(masks, self.landmark_head(decoded).contiguous(), scores, orientation, plane_offset[:, 0])

    @override
    def forward(self, image: Tensor) -> HipOutputs:
        logits = self.compute_logits(image)
        return HipOutputs(
            masks=torch.sigmoid(logits.masks),
            landmarks=torch.sigmoid(logits.landmarks),
            scores=torch.sigmoid(logits.scores),
            orientation=logits.orientation.softmax(1),
            plane_offset=logits.plane_offset,
        )
