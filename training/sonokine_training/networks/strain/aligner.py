"""The first pass of the strain network, which corrects the coarse search's displacement on blocks of 2×2 cells.

The second pass needs frames that are well aligned, but no detail. So this pass predicts no strain, and only mixes a few
linear estimates of the correction, with learnt weights at each point.
"""

from typing import override

import torch
from torch import Tensor, nn

from sonokine_training.networks.layers import ResidualBlock, initialize_to_zero, scale_channels
from sonokine_training.networks.precision import Float32Conv2d
from sonokine_training.networks.strain.measurement import Measurement
from sonokine_training.networks.strain.operators import (
    COMPRESSION_KNEE,
    IDENTITY_KERNEL,
    Feature,
    FeatureProjection,
    FixedFilter,
    compress_feature,
    halve_maps,
    pad_with_slope,
    sum_windows,
    upsample_with_slope,
)
from sonokine_training.networks.strain.pyramid import WEIGHT_FLOOR

WIDTH = 32
DILATIONS = (1, 2, 4)
WINDOWS = ((3, 3), (5, 7))  # in blocks; each is applied to the result of the one before
MIN_START_ERROR = 0.01  # in grid steps; the coarse search has errors of this order even if the frames have no noise

# Each estimate exists for single blocks and for each window: the phase's shift, the envelope's lateral and axial
# shifts, and the axial and lateral change that would smooth the displacement. Two free terms follow them all.
SCALE_COUNT = 1 + len(WINDOWS)
ESTIMATES_PER_SCALE = 5
ESTIMATE_IS_LATERAL = (False, True, False, False, True) * SCALE_COUNT + (False, True)
ESTIMATE_SCALES = (1.5, 6, 12, 1.5, 4, 1, 3, 6, 0.7, 2, 0.4, 1.5, 3, 0.2, 0.6, 0.25, 1)  # in units of the noise
INITIAL_WEIGHTS = (0.3, 0, 0, 0.3, 0.3, 0.7, 0.4, 0, 0, 1, 0, 0.7, 0, 0, 0, 0, 0)
FREE_TERM_COUNT = 2
FEATURE_COUNT = len(ESTIMATE_SCALES) + 7


class Aligner(nn.Module):
    """Maps a displacement on cells, and the measurement under it, to a better displacement."""

    def __init__(self) -> None:
        super().__init__()
        self.input_projection = FeatureProjection(FEATURE_COUNT, WIDTH)
        self.blocks = nn.Sequential(*(ResidualBlock(WIDTH, dilation) for dilation in DILATIONS))
        self.head = initialize_to_zero(Float32Conv2d(WIDTH, len(INITIAL_WEIGHTS), 1))
        self.head.bias = nn.Parameter(torch.tensor(INITIAL_WEIGHTS))
        smoothing_kernel = 1 / IDENTITY_KERNEL.numel() - IDENTITY_KERNEL
        self.smoothing_filter = FixedFilter(torch.eye(2).view(2, 2, 1, 1) * smoothing_kernel, pads=False)
        is_lateral = torch.tensor(ESTIMATE_IS_LATERAL)
        self.sum_by_direction = FixedFilter(torch.stack([~is_lateral, is_lateral]).float()[..., None, None])

    @override
    def forward(self, displacement: Tensor, measurement: Measurement) -> Tensor:
        shifts = torch.cat([measurement.phase_shift, measurement.envelope_shifts], 1)
        weights = torch.cat([measurement.phase_weight, measurement.envelope_weights], 1)
        cell_maps = [displacement, shifts * weights, weights, measurement.coherence, measurement.overlap]
        pooled = halve_maps(torch.cat(cell_maps, 1))
        displacement, weighted_shifts, weights, coherence, overlap = pooled.split([2, 3, 3, 1, 1], 1)
        smoothing = self.smoothing_filter(pad_with_slope(displacement))

        ones = torch.ones_like(smoothing)
        # The numerators of the estimates, then their denominators, then ones up to a CHANNEL_MULTIPLE.
        terms = [torch.cat([weighted_shifts, smoothing, weights + WEIGHT_FLOOR, ones, ones], 1)]
        for window in WINDOWS:
            sums = sum_windows(terms[-1], window)
            terms.append(sums / sums[:, -1:])
        numerators, denominators, _ = zip(*(maps.split(ESTIMATES_PER_SCALE, 1) for maps in terms), strict=True)
        noise_maps = measurement.noise * ones
        free_terms = scale_channels(noise_maps, *ESTIMATE_SCALES[-FREE_TERM_COUNT:])
        estimates = torch.cat([*numerators, free_terms], 1) / torch.cat([*denominators, ones], 1)

        start_error = measurement.noise + MIN_START_ERROR
        scales = scale_channels(start_error, *(COMPRESSION_KNEE * scale for scale in ESTIMATE_SCALES))
        features = [
            compress_feature(estimates / scales),
            Feature(torch.sqrt(weights), offset=-1),
            Feature(coherence, gain=2, offset=-1),
            Feature(overlap),
            Feature(torch.log(noise_maps), gain=0.5, offset=2),
        ]
        mixing_weights = self.head(self.blocks(self.input_projection(features)))
        return upsample_with_slope(displacement + self.sum_by_direction(mixing_weights * estimates))
