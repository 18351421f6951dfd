"""Random bodies in 3D: schematic hips, abdomens and general soft tissue. `body` defines the axes."""

from dataclasses import dataclass, replace
from typing import override

import numpy as np

from sonokine.core.arrays import Array
from sonokine_training.simulation.body import Body, Tissue, compute_interior_mask, compute_surface_mask
from sonokine_training.simulation.sampling import (
    Rng,
    sample_bernoulli,
    sample_log_uniform,
    sample_sign,
    sample_uniform_or_zero,
)


def _compute_norm(x: Array, y: Array, z: Array) -> Array:
    return np.sqrt(x * x + y * y + z * z)


class SchematicHip(Body):
    """Graf's coronal view: ilium, acetabular roof, cartilaginous head, labrum and femoral metaphysis.

    The bundled sweep models saw mostly this hip, so the demo fans and the simulated cohort show it. It has no
    standard plane and no true metrics: for those, use `hip.InfantHip`.

    Its surfaces are defined from the centre of the femoral head, with x pointing caudally.

    Attributes:
        caudal_sign: 1 where the world's x points caudally, and -1 where it points cranially.
        alpha_rad: Angle of the bony roof to the x axis; under 60° is dysplastic. The ilium's slope and the body's
            undulation both shift Graf's alpha in the image away from it.
        ilium_height_mm: How far the ilium lies above the head's centre.
        nucleus_radius_mm: Radius of the head's ossific nucleus; 0 for none.
    """

    ROOF_GAP_MM = 0.8  # between the head and the bony roof
    ROOF_CURVATURE_RADIUS_MM = 20  # along z
    FLOOR_GAP_MM = 2.5  # between the head and the acetabular floor
    FLOOR_CURVATURE_RADIUS_MM = 30  # along z
    FLOOR_CENTRE_X_MM = 2
    FLOOR_HALF_WIDTH_MM = 7
    METAPHYSIS_ASPECT_RATIO = 0.8  # height over length
    METAPHYSIS_CARTILAGE_MM = 2
    LABRUM_GAP_MM = 1.2  # from the head's surface to the labrum's centre
    LABRUM_CRANIAL_RADII = 0.45  # from the head's centre, in its radii
    LABRUM_HALF_WIDTH_MM = 1.6
    CAPSULE_GAP_MM = 1.4
    ECHO_HALF_WIDTH_MM = 0.8  # of the bright lines of bone and capsule
    EDGE_HALF_WIDTH_MM = 0.6
    SHADOW_INSET_MM = 0.9  # bone attenuates from this far beneath its surface
    CARTILAGE_TEXTURE_LOSS = 0.6
    CARTILAGE_FIBRE_LOSS = 0.85
    LAYER_LIFT_MM = 3  # the layers curve over the head by this much
    LAYER_LIFT_DECAY_MM = 7

    def __init__(self, rng: Rng, depth_mm: float) -> None:
        super().__init__(rng, depth_mm)
        self.caudal_sign = sample_sign(rng)
        self.head_radius_mm = rng.uniform(5.8, 9)
        self.head_centre_mm = (rng.uniform(-2, 6), rng.uniform(16, 25), rng.normal(0, 3))
        self.alpha_rad = float(np.radians(rng.uniform(42, 72)))
        self.ilium_height_mm = rng.uniform(-0.35, 0.3) * self.head_radius_mm
        self.ilium_slope = rng.normal(0, 0.08)
        self.ilium_curvature_radius_mm = rng.uniform(12, 35)
        self.nucleus_radius_mm = sample_uniform_or_zero(rng, 1, 3.2, probability=0.35)
        self.metaphysis_x_mm = self.head_radius_mm + rng.uniform(5, 9)
        self.metaphysis_y_mm = rng.uniform(-3, 4)
        self.metaphysis_radius_mm = rng.uniform(6, 9)
        self.cartilage_db = -rng.uniform(7, 20)
        self.bone_db = rng.uniform(12, 24)
        self.capsule_db = rng.uniform(3, 11)

    def _compute_pelvis_distance(self, x: Array, y: Array, z: Array) -> Array:
        z_squared = z * z
        ilium = -self.ilium_height_mm + self.ilium_slope * x + z_squared / (2 * self.ilium_curvature_radius_mm) - y
        roof_normal_distance = x * np.sin(self.alpha_rad).item() - y * np.cos(self.alpha_rad).item()
        roof = roof_normal_distance + self.head_radius_mm + self.ROOF_GAP_MM
        roof -= z_squared / (2 * self.ROOF_CURVATURE_RADIUS_MM)
        floor_top = self.head_radius_mm + self.FLOOR_GAP_MM + z_squared / (2 * self.FLOOR_CURVATURE_RADIUS_MM) - y
        floor_sides = np.abs(x - self.FLOOR_CENTRE_X_MM) - self.FLOOR_HALF_WIDTH_MM
        return np.minimum(np.maximum(ilium, roof), np.maximum(floor_top, floor_sides))

    def _compute_metaphysis_distance(self, x: Array, y: Array, z: Array) -> Array:
        scaled_x = (x - self.metaphysis_x_mm) * self.METAPHYSIS_ASPECT_RATIO
        return _compute_norm(scaled_x, y - self.metaphysis_y_mm, z) - self.metaphysis_radius_mm

    def _compute_capsule_mask(self, x: Array, y: Array, head_distance: Array) -> Array:
        """Return the joint capsule, and the labrum on the superficial side of the head."""
        capsule = compute_surface_mask(head_distance - self.CAPSULE_GAP_MM, self.ECHO_HALF_WIDTH_MM)
        labrum_x = x + self.LABRUM_CRANIAL_RADII * self.head_radius_mm
        labrum = compute_surface_mask(np.hypot(head_distance - self.LABRUM_GAP_MM, labrum_x), self.LABRUM_HALF_WIDTH_MM)
        return np.maximum(capsule, labrum * (y < 0))

    @override
    def add_structures(self, x: Array, y: Array, z: Array, layers: Tissue) -> Tissue:
        centre_x, centre_y, centre_z = self.head_centre_mm
        x = self.caudal_sign * x - centre_x
        y = y - centre_y
        z = z - centre_z
        centre_distance = _compute_norm(x, y, z)
        head_distance = centre_distance - self.head_radius_mm
        metaphysis_distance = self._compute_metaphysis_distance(x, y, z)
        femur_distance = np.maximum(metaphysis_distance, -head_distance)  # the metaphysis, less the head
        bone_distance = np.minimum(self._compute_pelvis_distance(x, y, z), femur_distance)
        if self.nucleus_radius_mm:
            bone_distance = np.minimum(bone_distance, centre_distance - self.nucleus_radius_mm)
        cartilage_distance = np.minimum(head_distance, metaphysis_distance - self.METAPHYSIS_CARTILAGE_MM)

        cartilage = compute_interior_mask(cartilage_distance, self.EDGE_HALF_WIDTH_MM)
        capsule = self._compute_capsule_mask(x, y, head_distance)
        bone_surface = compute_surface_mask(bone_distance, self.ECHO_HALF_WIDTH_MM)
        echo_db = layers.echo_db * (1 - self.CARTILAGE_TEXTURE_LOSS * cartilage) + self.cartilage_db * cartilage
        echo_db += self.capsule_db * capsule + self.bone_db * bone_surface
        lift_mm = self.LAYER_LIFT_MM * np.exp(-np.maximum(head_distance, 0) / self.LAYER_LIFT_DECAY_MM)
        return Tissue(
            echo_db=echo_db,
            layer_mm=layers.layer_mm + lift_mm,
            fibrous=1 - self.CARTILAGE_FIBRE_LOSS * cartilage,
            bone=compute_interior_mask(bone_distance + self.SHADOW_INSET_MM, self.EDGE_HALF_WIDTH_MM),
        )


@dataclass(frozen=True, slots=True)
class Shape:
    """An infinite cylinder about the unit vector `axis`, or a sphere where `axis` is zero."""

    centre_mm: list[float]
    axis: list[float]
    radius_mm: float

    def compute_distance(self, x: Array, y: Array, z: Array) -> Array:
        """Return the signed distance to the surface, in mm."""
        dx, dy, dz = (position - centre for position, centre in zip((x, y, z), self.centre_mm, strict=True))
        axis_x, axis_y, axis_z = self.axis
        along_axis = dx * axis_x + dy * axis_y + dz * axis_z
        return np.sqrt(np.maximum(dx * dx + dy * dy + dz * dz - along_axis * along_axis, 0)) - self.radius_mm


@dataclass(frozen=True, slots=True)
class _Inclusion:
    """A vessel or a lesion."""

    shape: Shape
    interior_db: float
    rim_db: float


class SoftTissue(Body):
    """A limb or an abdomen: vessels and lesions, perhaps a homogeneous organ, perhaps a bone or the diaphragm."""

    ABDOMINAL_DEPTH_MM = 75  # deeper images usually show an organ under the wall
    NO_ORGAN_DEPTH_MM = 1e4
    ORGAN_TEXTURE_FRACTION = 0.35  # of the wall's
    ORGAN_FIBRE_FRACTION = 0.25
    RIM_GAP_MM = 0.5
    # These are multiplied by the body's scale.
    WALL_HALF_WIDTH_MM = 1
    INCLUSION_HALF_WIDTH_MM = 0.5
    BONE_ECHO_HALF_WIDTH_MM = 0.7
    BONE_EDGE_HALF_WIDTH_MM = 0.6
    SHADOW_INSET_MM = 0.8  # bone attenuates from this far beneath its surface

    def __init__(self, rng: Rng, depth_mm: float) -> None:
        super().__init__(rng, depth_mm)
        has_organ = sample_bernoulli(rng, 0.8 if depth_mm > self.ABDOMINAL_DEPTH_MM else 0.25)
        self.organ_depth_mm = rng.uniform(0.12, 0.5) * depth_mm if has_organ else self.NO_ORGAN_DEPTH_MM
        inclusion_count = rng.integers(0, 5)
        shapes = [
            self._sample_shape(rng, radius_mm=sample_log_uniform(rng, 0.7, 7), depth_range_mm=(5, 36))
            for _ in range(inclusion_count)
        ]
        self.inclusions = [self._sample_inclusion(rng, shape) for shape in shapes]
        bone_radius_mm = sample_log_uniform(rng, 6, 40)
        bone_depth_range_mm = (bone_radius_mm + 12, bone_radius_mm + 34)
        has_bone = sample_bernoulli(rng, 0.6)
        self.bone = self._sample_shape(rng, bone_radius_mm, bone_depth_range_mm) if has_bone else None
        self.bone_db = rng.uniform(8, 24)

    def _sample_shape(self, rng: Rng, radius_mm: float, depth_range_mm: tuple[float, float]) -> Shape:
        """Return a sphere or a cylinder. The arguments are multiplied by the body's scale."""
        centre_mm = np.array([rng.uniform(-15, 15), rng.uniform(*depth_range_mm), rng.normal(0, 8)]) * self.scale
        direction = rng.normal(0, (0.7, 0.2, 1))
        is_cylinder = sample_bernoulli(rng, 0.65)
        axis = direction / np.linalg.norm(direction) if is_cylinder else np.zeros(3)
        return Shape(centre_mm.tolist(), axis.tolist(), radius_mm * self.scale)

    @staticmethod
    def _sample_inclusion(rng: Rng, shape: Shape) -> _Inclusion:
        is_hypoechoic = sample_bernoulli(rng, 0.7)
        interior_db = -rng.uniform(8, 30) if is_hypoechoic else rng.normal(0, 7)
        return _Inclusion(shape, interior_db, rim_db=rng.uniform(0, 9))

    @override
    def add_structures(self, x: Array, y: Array, z: Array, layers: Tissue) -> Tissue:
        wall = compute_interior_mask(layers.layer_mm - self.organ_depth_mm, self.WALL_HALF_WIDTH_MM * self.scale)
        echo_db = layers.echo_db * (self.ORGAN_TEXTURE_FRACTION + (1 - self.ORGAN_TEXTURE_FRACTION) * wall)
        fibrous = self.ORGAN_FIBRE_FRACTION + (1 - self.ORGAN_FIBRE_FRACTION) * wall
        half_width_mm = self.INCLUSION_HALF_WIDTH_MM * self.scale
        for inclusion in self.inclusions:
            distance = inclusion.shape.compute_distance(x, y, z)
            interior = compute_interior_mask(distance, half_width_mm)
            rim = compute_surface_mask(distance - self.RIM_GAP_MM, half_width_mm)
            echo_db = echo_db + inclusion.interior_db * interior + inclusion.rim_db * rim
            fibrous = fibrous * (1 - interior)
        bone = layers.bone
        if self.bone:
            distance = self.bone.compute_distance(x, y, z)
            echo_db += self.bone_db * compute_surface_mask(distance, self.BONE_ECHO_HALF_WIDTH_MM * self.scale)
            inset_distance = distance + self.SHADOW_INSET_MM * self.scale
            bone = compute_interior_mask(inset_distance, self.BONE_EDGE_HALF_WIDTH_MM * self.scale)
        return Tissue(echo_db, layers.layer_mm, fibrous, bone)


class Abdomen(SoftTissue):
    """A bright wall, curved by a convex probe, over an organ that contains vessels and is bounded by the diaphragm."""

    WALL_ECHO_HALF_WIDTH_MM = 2
    FASCIA_LENGTH_MM = 14
    LUNG_HALF_WIDTH_MM = 3
    LUMEN_DB = -20
    # In vessel radii.
    VESSEL_WALL_HALF_WIDTH = 0.4
    LUMEN_INSET = 0.3
    LUMEN_HALF_WIDTH = 0.3
    # Offsets that select independent parts of the solid noise.
    FASCIA_NOISE_OFFSET = 30
    VESSEL_NOISE_OFFSETS = (50, 110)

    def __init__(self, rng: Rng, depth_mm: float) -> None:
        super().__init__(rng, depth_mm)
        self.organ_depth_mm = rng.uniform(15, 50)
        self.wall_curvature_radius_mm = rng.uniform(40, 80)
        self.wall_db = rng.uniform(0, 9)
        self.fascia_db = rng.uniform(3, 10)
        self.fascia_thickness_mm = rng.uniform(0.5, 1.2)
        self.vessel_spacing_mm = rng.uniform(6, 14)
        self.vessel_relative_radius = rng.uniform(0.08, 0.3)
        self.vessel_wall_db = rng.uniform(3, 14)
        self.diaphragm_half_width_mm = rng.uniform(0.9, 2.5)
        centre_mm = np.array([rng.normal(0, 0.25), rng.uniform(0.05, 0.3), rng.normal(0, 0.2)]) * depth_mm
        self.diaphragm = Shape(centre_mm.tolist(), axis=[0, 0, 0], radius_mm=rng.uniform(0.4, 0.75) * depth_mm)
        self.lung_db = -rng.uniform(4, 25)
        keeps_bone = sample_bernoulli(rng, 0.3)
        if not keeps_bone:
            self.bone = None

    def _compute_vessel_db(self, x: Array, y: Array, z: Array) -> Array:
        """Return the echoes of vessels, which follow the curves along which two smooth fields are both zero."""
        x, y, z = (position / self.vessel_spacing_mm for position in (x, y, z))
        fields = [self.evaluate_noise(x + offset, y + offset, z + offset) for offset in self.VESSEL_NOISE_OFFSETS]
        distance = np.hypot(fields[0], fields[1]) / self.vessel_relative_radius - 1
        wall = compute_surface_mask(distance, self.VESSEL_WALL_HALF_WIDTH)
        lumen = compute_interior_mask(distance + self.LUMEN_INSET, self.LUMEN_HALF_WIDTH)
        return self.vessel_wall_db * wall + self.LUMEN_DB * lumen

    def _compute_diaphragm_db(self, x: Array, y: Array, z: Array) -> Array:
        """Return the echoes of the diaphragm, and of the lung beyond it."""
        distance = self.diaphragm.compute_distance(x, y, z)
        diaphragm = compute_surface_mask(distance, self.diaphragm_half_width_mm)
        lung = compute_interior_mask(2 * self.diaphragm_half_width_mm - distance, self.LUNG_HALF_WIDTH_MM)
        return self.bone_db * diaphragm + self.lung_db * lung

    @override
    def add_structures(self, x: Array, y: Array, z: Array, layers: Tissue) -> Tissue:
        sag_mm = x * x / (2 * self.wall_curvature_radius_mm)
        layer_mm = layers.layer_mm + sag_mm * np.exp(-np.maximum(y, 0) / self.organ_depth_mm)
        tissue = super().add_structures(x, y, z, replace(layers, layer_mm=layer_mm))
        wall = compute_interior_mask(layer_mm - self.organ_depth_mm, self.WALL_ECHO_HALF_WIDTH_MM)
        fascia = self.evaluate_noise(
            x / self.FASCIA_LENGTH_MM,
            layer_mm / self.fascia_thickness_mm,
            z / self.FASCIA_LENGTH_MM + self.FASCIA_NOISE_OFFSET,
        )
        wall_db = self.wall_db + self.fascia_db * np.maximum(fascia, 0)
        organ_db = self._compute_vessel_db(x, y, z) + self._compute_diaphragm_db(x, y, z)
        return replace(tissue, echo_db=tissue.echo_db + wall * wall_db + (1 - wall) * organ_db)


class FluidFilledAbdomen(Abdomen):
    """An abdomen with few echoes: a bladder, amniotic fluid or ascites fills much of it, beneath the wall."""

    FLUID_DB = -38
    FLUID_EDGE_HALF_WIDTH = 0.08  # in standard deviations of the field that bounds the fluid
    FLUID_NOISE_OFFSET = 70

    def __init__(self, rng: Rng, depth_mm: float) -> None:
        super().__init__(rng, depth_mm)
        self.organ_depth_mm = rng.uniform(0.08, 0.3) * depth_mm
        self.pocket_width_mm = sample_log_uniform(rng, 0.06, 0.2) * depth_mm
        self.fluid_threshold = rng.uniform(-0.3, 1.2)
        self.boundary_db = rng.uniform(3, 16)

    @override
    def add_structures(self, x: Array, y: Array, z: Array, layers: Tissue) -> Tissue:
        tissue = super().add_structures(x, y, z, layers)
        width_mm = self.pocket_width_mm
        field = self.evaluate_noise(x / width_mm, y / width_mm, z / width_mm + self.FLUID_NOISE_OFFSET)
        distance = np.maximum(field - self.fluid_threshold, (self.organ_depth_mm - tissue.layer_mm) / width_mm)
        fluid = compute_interior_mask(distance, self.FLUID_EDGE_HALF_WIDTH)
        boundary = compute_surface_mask(distance - self.FLUID_EDGE_HALF_WIDTH, self.FLUID_EDGE_HALF_WIDTH)
        echo_db = tissue.echo_db + self.FLUID_DB * fluid + self.boundary_db * boundary
        return replace(tissue, echo_db=echo_db, fibrous=tissue.fibrous * (1 - fluid))
