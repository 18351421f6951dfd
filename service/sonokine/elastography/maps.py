"""Convert a `Motion` to the maps of a reply, at the frame's samples and lines."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from sonokine.core.arrays import Array, Float32
from sonokine.core.errors import InvalidInputError
from sonokine.core.parameters.strain import DEFAULT_MAP_NAMES, RfOptions
from sonokine.core.rf import Geometry
from sonokine.elastography.bmode import BMODE_MAP_NAME, compute_bmode_db
from sonokine.elastography.deformation import PhysicalGrid, StrainTensor, compute_displacement_mm, compute_strain_tensor
from sonokine.elastography.demodulation import Grid
from sonokine.elastography.estimators.base import PreparedFrame
from sonokine.elastography.metrics import compute_least_squares_strain
from sonokine.elastography.motion import Motion, compute_weighted_mean
from sonokine.elastography.preprocessing import RfPreprocessor

# Linear interpolation blurs with a mean variance of 1/6 of a point squared. This kernel cancels that in advance.
SHARPENING_KERNEL = np.array([-1, 14, -1], np.float32) / 12


def select_map_names(options: RfOptions, geometry: Geometry) -> list[str]:
    """Return the names of the maps to compute, without unit suffixes.

    Raises:
        InvalidInputError: `options` request something that needs the geometry, and it is unknown.
    """
    if not geometry.is_known:
        _check_options_without_geometry(options)
    names = list(dict.fromkeys(options.maps or get_default_map_names(geometry)))
    if options.bmode:
        names.append(BMODE_MAP_NAME)
    return names


def get_default_map_names(geometry: Geometry) -> list[str]:
    """Return the maps of a request that names none."""
    return [name for name in DEFAULT_MAP_NAMES if geometry.is_known or name != "shear_strain"]


def _check_options_without_geometry(options: RfOptions) -> None:
    if options.units == "mm":
        raise create_geometry_error("units=mm", "units")
    if "shear_strain" in (options.maps or ()):
        raise create_geometry_error("maps=shear_strain", "maps")
    if options.strain_tensor == "green-lagrange":
        raise create_geometry_error("strain_tensor=green-lagrange", "strain_tensor")
    if options.scan_convert:
        raise create_geometry_error("scan_convert=true", "scan_convert")


def create_geometry_error(request: str, field: str) -> InvalidInputError:
    """Return the error for a `request` that needs the unknown geometry."""
    return InvalidInputError(
        f"{request} needs the geometry. Give sampling_mhz, and either pitch_mm or, for a convex or phased probe, "
        "radius_mm and line_spacing_deg.",
        code="geometry_required",
        field=field,
    )


@dataclass(frozen=True)
class MapBuilder:
    """Computes the maps of one motion. Each has the shape `preprocessor.shape`.

    Attributes:
        motion: The motion to interpolate.
        bmode_frame: The frame that the B-mode shows.
        preprocessor: Gives the stored frames' sampling and geometry.
        options: The request's `units`, `strain_tensor` and `window_samples` apply.
    """

    motion: Motion
    bmode_frame: PreparedFrame
    preprocessor: RfPreprocessor
    options: RfOptions

    def compute_map(self, name: str) -> tuple[str, Float32]:
        """Return the key in the reply, and the values, of a map that `select_map_names` returned."""
        match name:
            case "axial_displacement" | "lateral_displacement":
                unit, displacement = self._get_displacement(is_axial=name == "axial_displacement")
                return f"{name}_{unit}", self.resample_to_frame(displacement)
            case "axial_strain":
                return name, self.compute_axial_strain()
            case "lateral_strain":
                return name, self.resample_to_frame(self.normal_strains[1])
            case "shear_strain":
                return name, self.resample_to_frame(self._strain_tensor.shear)
            case "confidence" | "lateral_confidence" | "correlation":
                return name, self.resample_to_frame(getattr(self.motion, name).clip(0, 1))
            case "bmode_db":
                return name, self._compute_bmode()
            case _:
                raise ValueError(f"Unknown map name: {name!r}.")

    def compute_axial_strain(self) -> Float32:
        """Return the estimator's axial strain, or the least-squares strain if `window_samples` is set."""
        strain, _ = self.normal_strains
        if not self.options.window_samples:
            sharpened = cv2.sepFilter2D(
                strain, -1, SHARPENING_KERNEL, SHARPENING_KERNEL, borderType=cv2.BORDER_REPLICATE
            )
            return self.resample_to_frame(sharpened)
        displacement = self.resample_to_frame(self._axial_displacement_samples)
        slope = compute_least_squares_strain(displacement, self.options.window_samples)
        geometric_terms = self.resample_to_frame(strain - self.motion.axial_strain)
        return slope + geometric_terms

    def compute_mean_strains(self) -> tuple[float, float]:
        """Return the mean axial and lateral strain over the area that has coherent echoes."""
        weights = self.motion.measured_mask
        if self.preprocessor.geometry.sector:
            weights = weights * self.physical_grid.column_mm
        axial_strain, lateral_strain = self.normal_strains
        return compute_weighted_mean(axial_strain, weights), compute_weighted_mean(lateral_strain, weights)

    @property
    def normal_strains(self) -> tuple[Float32, Float32]:
        """Axial and lateral strain, on the motion's grid."""
        if self.preprocessor.geometry.sector is None and self.options.strain_tensor == "infinitesimal":
            return self.motion.axial_strain, self.motion.lateral_strain  # these need no geometry
        return self._strain_tensor.axial, self._strain_tensor.lateral

    @cached_property
    def physical_grid(self) -> PhysicalGrid:
        """The size of the motion's grid. The geometry must be known."""
        return PhysicalGrid.from_motion(self.motion, self.preprocessor)

    @cached_property
    def _strain_tensor(self) -> StrainTensor:
        is_green_lagrange = self.options.strain_tensor == "green-lagrange"
        return compute_strain_tensor(self.motion, self.physical_grid, is_green_lagrange=is_green_lagrange)

    @property
    def _axial_displacement_samples(self) -> Float32:
        samples_per_row = self.motion.grid.samples_per_row / self.preprocessor.upsampling_factor
        return self.motion.axial_displacement * samples_per_row

    def _get_displacement(self, *, is_axial: bool) -> tuple[str, Float32]:
        """Return the unit and the values of one component, on the motion's grid."""
        if self.options.units == "mm":
            axial_mm, lateral_mm = compute_displacement_mm(self.motion, self.physical_grid)
            return "mm", axial_mm if is_axial else lateral_mm
        if is_axial:
            return "samples", self._axial_displacement_samples
        return "lines", self.motion.lateral_displacement * self.motion.grid.lines_per_column

    def _compute_bmode(self) -> Float32:
        frame = self.bmode_frame
        level_db = frame.bmode.get_result() if frame.bmode else compute_bmode_db(frame.band)
        return self.resample_to_frame(level_db, frame.band.grid)

    def resample_to_frame(self, values: Array, grid: Grid | None = None) -> Float32:
        """Interpolate `values` from `grid`, by default the motion's, to the stored samples and lines."""
        rf_resolution_map = (grid or self.motion.grid).to_frame(values)
        return np.ascontiguousarray(rf_resolution_map[:: self.preprocessor.upsampling_factor])
