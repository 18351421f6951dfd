"""A scene for RF imaging: a phantom positioned under a probe, with its displacement and echogenicity."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from sonokine.core.arrays import Array
from sonokine_training.simulation.deformation import sample_displacement
from sonokine_training.simulation.phantom import RASTER_SIZE, Phantom, sample_echogenicity_db, sample_interface
from sonokine_training.simulation.rf_probe import RfProbe
from sonokine_training.simulation.sampling import (
    Rng,
    sample_bernoulli,
    sample_log_uniform,
    sample_sign,
    sample_smooth_noise,
    sample_uniform_or_zero,
)

type Window = tuple[slice, slice]

SCATTERERS_PER_CELL = 4  # for fully developed speckle; a resolution cell is one carrier period by one beam width
MAX_LOCAL_STRAIN = 0.16
LOCAL_STRAIN_QUANTILE = 0.995  # the limit applies to this quantile of the strain in the frame
MIN_WINDOW_PX = 2
MIN_WIDTH_PER_LATERAL_SHIFT = 10  # the probe shifts by at most a tenth of the frame's width
MAX_TOP_DISPLACEMENT_PERIODS = 3


@dataclass(frozen=True, slots=True)
class Reflector:
    """A specular line across the scene.

    Attributes:
        depth: Depth at each lateral position, as a fraction of the square's side, shape (RASTER_SIZE,).
        amplitude: Echo amplitude at each lateral position, shape (RASTER_SIZE,).
    """

    depth: Array
    amplitude: Array


@dataclass(frozen=True, slots=True)
class Scene:
    """A square of tissue in front of the probe.

    Attributes:
        side_mm: Side of the square.
        corner_mm: Depth and lateral position of the square's top left, from the frame's first sample, shape (2,).
        displacement_mm: Motion between the two frames, shape (2, RASTER_SIZE, RASTER_SIZE), axial first.
        echo_db: Echo level against plain tissue, shape (RASTER_SIZE, RASTER_SIZE).
        reflectors: Specular lines.
        flow_mask: A raster that is 1 where flow replaces the scatterers between the frames; None for no flow.
        scatterers_per_cell: The density of the diffuse scatterers.
    """

    side_mm: float
    corner_mm: Array
    displacement_mm: Array
    echo_db: Array
    reflectors: tuple[Reflector, ...] = ()
    flow_mask: Array | None = None
    scatterers_per_cell: float = SCATTERERS_PER_CELL

    def interpolate_raster(self, raster: Array, positions_mm: Array) -> Array:
        """Interpolate a raster bilinearly. Outside the square, the nearest edge value is used.

        Args:
            raster: Values over the square, shape (RASTER_SIZE, RASTER_SIZE).
            positions_mm: Depth and lateral position from the frame's first sample, shape (2, ...).
        """
        corner_mm = np.expand_dims(self.corner_mm, tuple(range(1, positions_mm.ndim)))
        positions_px = (positions_mm - corner_mm) * (RASTER_SIZE / self.side_mm) - 0.5
        return np.asarray(ndimage.map_coordinates(raster, positions_px, order=1, mode="nearest"))

    def interpolate_displacement_mm(self, positions_mm: Array) -> Array:
        """Return the axial and lateral displacement at `positions_mm`; both have shape (2, ...)."""
        return np.stack([self.interpolate_raster(component, positions_mm) for component in self.displacement_mm])

    def compute_strain(self) -> Array:
        """Return the axial and lateral normal strain, shape (2, RASTER_SIZE, RASTER_SIZE). Compression is negative."""
        pixel_mm = self.side_mm / RASTER_SIZE
        axial_mm, lateral_mm = self.displacement_mm
        return np.stack([np.gradient(axial_mm, pixel_mm, axis=0), np.gradient(lateral_mm, pixel_mm, axis=1)])


def _sample_placement(rng: Rng, frame_size_mm: Array) -> tuple[float, Array]:
    """Return the side of a square that contains the frame, and the position of its top left corner, in mm."""
    frame_fills_square = sample_bernoulli(rng, 0.8)
    relative_side = rng.uniform(1.03, 1.15) if frame_fills_square else rng.uniform(1.15, 1.9)
    side_mm = frame_size_mm.max() * relative_side
    # Most frames start at the skin; some are cropped from deeper down.
    top_fraction = sample_uniform_or_zero(rng, 0, 0.9, probability=0.3)
    left_fraction = rng.uniform(0.2, 0.8)
    spare_mm = side_mm - frame_size_mm
    return side_mm, -spare_mm * (top_fraction, left_fraction)


def compute_frame_window(probe: RfProbe, side_mm: float, corner_mm: Array) -> Window:
    """Return the part of the scene's rasters that the frame covers."""
    top, left = (-corner_mm / side_mm * RASTER_SIZE).astype(int)
    height, width = np.maximum(MIN_WINDOW_PX, np.array(probe.size_mm) / side_mm * RASTER_SIZE).astype(int)
    return slice(top, top + height), slice(left, left + width)


def _sample_strain_scale(rng: Rng, unit_displacement: Array, window: Window) -> float:
    """Return the factor that gives the frame a random mean strain. It is negative for a release."""
    axial, _ = unit_displacement
    strain = np.abs(np.gradient(axial, 1 / RASTER_SIZE, axis=0)[window])
    has_usual_strain = sample_bernoulli(rng, 0.92)
    mean_strain = sample_log_uniform(rng, 0.002, 0.08) if has_usual_strain else sample_log_uniform(rng, 0.0005, 0.002)
    scale = min(mean_strain / strain.mean(), MAX_LOCAL_STRAIN / np.quantile(strain, LOCAL_STRAIN_QUANTILE))
    is_compression = sample_bernoulli(rng, 0.55)
    return scale if is_compression else -scale


def set_rigid_motion(rng: Rng, displacement_mm: Array, window: Window, probe: RfProbe) -> None:
    """Give the frame a random mean lateral shift, and limit the axial displacement of its top row, in place."""
    axial_mm, lateral_mm = displacement_mm
    lateral_mm -= lateral_mm[window].mean()
    has_lateral_shift = sample_bernoulli(rng, 0.65)
    if has_lateral_shift:
        direction = sample_sign(rng)
        shift_beams = sample_log_uniform(rng, 0.05, 5)
        _, width_mm = probe.size_mm
        lateral_mm += direction * min(shift_beams * probe.beam_mm, width_mm / MIN_WIDTH_PER_LATERAL_SHIFT)
    top_displacement_mm = axial_mm[window][0].mean()
    limit_mm = MAX_TOP_DISPLACEMENT_PERIODS * probe.period_mm
    axial_mm += np.clip(top_displacement_mm, -limit_mm, limit_mm) - top_displacement_mm


def sample_reflector(rng: Rng, depth: Array) -> Reflector:
    """Return a specular line whose amplitude fades in and out along its length."""
    variation = sample_smooth_noise(rng, (RASTER_SIZE,), sigma=sample_log_uniform(rng, 3, 40))
    envelope = np.maximum(variation + rng.normal(), 0)
    return Reflector(depth, amplitude=sample_log_uniform(rng, 0.3, 4) * envelope)


def _sample_reflectors(rng: Rng, phantom: Phantom) -> tuple[Reflector, ...]:
    """Return reflectors on some of the phantom's interfaces, and sometimes others unrelated to its stiffness."""
    depths = [interface for interface in phantom.interfaces if sample_bernoulli(rng, probability=0.5)]
    has_unrelated_reflectors = sample_bernoulli(rng, 0.2)
    unrelated_count = rng.integers(2, 16) if has_unrelated_reflectors else 0
    depths += [sample_interface(rng) for _ in range(unrelated_count)]
    return tuple(sample_reflector(rng, depth) for depth in depths)


def sample_scene(rng: Rng, probe: RfProbe, phantom: Phantom, load_cases: Array) -> Scene:
    """Position the probe on the phantom, and compress or release it by 0.05 to 8 %.

    Args:
        rng: Source of randomness.
        probe: Sets the scene's physical size.
        phantom: The tissue.
        load_cases: The phantom's result from `sample_load_cases`.
    """
    frame_size_mm = np.array(probe.size_mm)
    side_mm, corner_mm = _sample_placement(rng, frame_size_mm)
    window = compute_frame_window(probe, side_mm, corner_mm)
    unit_displacement = sample_displacement(rng, load_cases)
    strain_scale = _sample_strain_scale(rng, unit_displacement, window)
    displacement_mm = unit_displacement * (strain_scale * side_mm)
    set_rigid_motion(rng, displacement_mm, window, probe)
    reflectors = _sample_reflectors(rng, phantom)
    return Scene(side_mm, corner_mm, displacement_mm, sample_echogenicity_db(rng, phantom), reflectors)
