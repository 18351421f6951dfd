"""The echoes of an infant hip in Graf's coronal view. `hip_shape` defines its surfaces and their units.

Each structure is blended over the earlier ones. Where it begins and ends is given by ramps in hip coordinates, whose
limits were chosen by comparing the result with real stills. They change the appearance, and never the truth.
"""

from dataclasses import dataclass
from typing import override

import cv2
import numpy as np

from sonokine.core.arrays import Array
from sonokine_training.simulation.body import Body, Tissue, compute_interior_mask, compute_surface_mask
from sonokine_training.simulation.hip_shape import (
    BONE_BAND_THICKNESS,
    HipShape,
    IliumFields,
    Point,
    compute_norm,
    compute_smooth_minimum,
    sample_hip_shape,
)
from sonokine_training.simulation.sampling import (
    Rng,
    sample_bernoulli,
    sample_log_uniform,
    sample_sign,
    sample_uniform_or_zero,
)

# Lengths are in head radii.
EDGE_HALF_WIDTH = 0.05
ECHO_INSET = BONE_BAND_THICKNESS / 2  # a bone's echo starts at its surface, and peaks beneath it
SHADOW_INSET = 0.17
LOWER_LIMB_HALF_SPAN = 0.5  # along z; beyond this the roof fades out with depth, and has no distinct end
MUSCLE_DRAPE_WIDTH = 2.2  # muscles bridge the hollow between the wing and the joint over this distance
MIN_RIM_DEPTH_FRACTION = 0.5  # an operator sets the image's depth to about twice the rim's
MAX_RIM_DEPTH_FRACTION = 0.62  # of the image's depth
SHALLOW_HEAD_DEPTH = -0.2  # the y of the centre of a head that is 40 % covered
MIN_COVER_MM = 1.5  # of soft tissue over the joint
CARTILAGE_FIBRE_LOSS = 0.93
PELVIS_FIBRE_LOSS = 0.7
PELVIS_MOTTLE_DB = 5
STIPPLE_LENGTHS = (0.065, 0.028, 0.1)  # of the echoes of the cartilage's vessels, along x, y and z
CAUDAL_CAPSULE_LOSS_DB = 14  # caudal to the head, the capsule runs along the beam
OFF_PLANE_LIMB_LOSS_DB = 14
ILIUM_ROUGHNESS = 0.011  # standard deviation of the echo's distance from the surface
BONE_ROUGHNESS = 0.02  # the same for the other bones
DRAPED_LAYER_FRACTION = 0.8  # the rest is plain depth, which keeps fibres apart beneath the muscles
# Offsets along z that select independent parts of the solid noise.
MOTTLE_NOISE_OFFSET = 7
FAT_NOISE_OFFSET = 27
STIPPLE_NOISE_OFFSET = 51


@dataclass(frozen=True, slots=True)
class HipPlacement:
    """Where a hip lies under the probe.

    Attributes:
        rim_mm: World position of the origin of hip coordinates.
        rotation_rad: Rotation vector from the hip's axes to the world's: tilt, yaw and roll.
        caudal_sign: 1 where the world's x points caudally, and -1 for the mirror image.
    """

    rim_mm: Point
    rotation_rad: Point = (0.0, 0.0, 0.0)
    caudal_sign: int = 1

    def compute_world_to_hip(self, head_radius_mm: float) -> Array:
        """Return the transform from world millimetres to hip coordinates, shape (4, 4)."""
        rotation, _ = cv2.Rodrigues(np.array(self.rotation_rad))
        transform = np.eye(4)
        transform[:3, :3] = rotation.T / head_radius_mm
        transform[:3, 3] = -transform[:3, :3] @ self.rim_mm
        transform[:, 0] *= self.caudal_sign
        return transform


def sample_rim_depth_mm(rng: Rng, shape: HipShape, depth_mm: float) -> float:
    """Return a depth that leaves soft tissue over the joint and, if possible, the socket within `depth_mm`."""
    joint_height_mm = shape.joint_height * shape.head_radius_mm
    rim_depth_mm = min(joint_height_mm + rng.uniform(MIN_COVER_MM, 15), MAX_RIM_DEPTH_FRACTION * depth_mm)
    return max(rim_depth_mm, joint_height_mm + MIN_COVER_MM)


def _sample_placement(rng: Rng, shape: HipShape, depth_mm: float) -> HipPlacement:
    rim_depth_mm = max(sample_rim_depth_mm(rng, shape, depth_mm), MIN_RIM_DEPTH_FRACTION * depth_mm)
    rim_mm = (rng.uniform(-10, -2), rim_depth_mm, rng.normal(0, 3))
    return HipPlacement(rim_mm, (rng.normal(0, 0.06), rng.normal(0, 0.06), rng.normal(0, 0.08)), sample_sign(rng))


def _blend_level(level_db: Array | float, target_db: Array | float, weight: Array) -> Array:
    return level_db + (target_db - level_db) * weight


def _compute_ramp(values: Array, start: float, end: float) -> Array:
    """Return 0 at `start`, changing linearly to 1 at `end`."""
    return np.clip((values - start) / (end - start), 0, 1)


@dataclass(frozen=True, slots=True)
class _Section:
    """The fields on one plane that several structures share.

    Attributes:
        x: Hip coordinates, as are `y` and `z`.
        head_distance: Signed distance from the head, as `trochanter_distance` is from the trochanter.
        capsule_distance: Signed distance from the outside of the perichondrium and the joint capsule.
        mottle: Smooth noise of unit variance, which makes every echo uneven.
    """

    x: Array
    y: Array
    z: Array
    ilium: IliumFields
    head_distance: Array
    trochanter_distance: Array
    capsule_distance: Array
    mottle: Array

    @property
    def positions(self) -> tuple[Array, Array, Array]:
        return self.x, self.y, self.z


@dataclass(frozen=True, slots=True)
class _Septum:
    """A fascia between muscles, at `fraction` of the way from the fat to the joint."""

    fraction: float
    half_width_mm: float
    level_db: float
    mottle_db: float


class InfantHip(Body):
    """A hip under fat and the gluteal muscles. Echo levels are in dB against plain tissue.

    Attributes:
        shape: The surfaces, which the body's undulation leaves alone so that they can serve as truth.
        world_to_hip: Transform from world millimetres to hip coordinates, shape (4, 4).
    """

    ANATOMY_UNDULATION_FRACTION = 0.0

    def __init__(
        self, rng: Rng, depth_mm: float, shape: HipShape | None = None, placement: HipPlacement | None = None
    ) -> None:
        """Draw the echo levels, and `shape` and `placement` where they are None."""
        super().__init__(rng, depth_mm)
        self.shape = shape or sample_hip_shape(rng)
        placement = placement or _sample_placement(rng, self.shape, depth_mm)
        self.world_to_hip = placement.compute_world_to_hip(self.shape.head_radius_mm)
        cover_mm = placement.rim_mm[1] - self.shape.joint_height * self.shape.head_radius_mm
        self.wave_mm *= 0.4
        self.stratum_db *= 0.6
        self._sample_soft_tissue(rng, cover_mm, rim_depth_mm=placement.rim_mm[1])
        self._sample_joint(rng)
        self._sample_bone(rng)

    def _sample_soft_tissue(self, rng: Rng, cover_mm: float, rim_depth_mm: float) -> None:
        self.fat_mm = cover_mm * rng.uniform(0.3, 0.9)
        self.muscle_mm = 0.7 * (rim_depth_mm - self.fat_mm)
        self.fat_db = rng.uniform(-6, 5)
        self.fat_septum_db = rng.uniform(3, 15)
        self.fat_lobule_mm = (sample_log_uniform(rng, 3, 12), rng.uniform(0.6, 1.5))
        self.muscle_db = rng.uniform(-11, -1)
        self.muscle_fibre_fraction = rng.uniform(0.25, 1)
        fractions = [0, rng.uniform(0.6, 0.85), *rng.uniform(0.05, 0.9, rng.integers(0, 4)).tolist()]
        self.septa = [
            _Septum(fraction, rng.uniform(0.25, 0.65), rng.uniform(5, 16), rng.normal(0, 2.5)) for fraction in fractions
        ]

    def _sample_joint(self, rng: Rng) -> None:
        self.mottle_db = rng.uniform(0.8, 3.2)
        self.mottle_length = sample_log_uniform(rng, 0.1, 0.35)
        self.cartilage_db = -rng.uniform(4, 18)
        self.stipple_db = sample_uniform_or_zero(rng, 3, 14, probability=0.85)
        self.stipple_threshold = rng.uniform(0, 1.3)
        self.capsule_half_width = rng.uniform(0.07, 0.16)
        self.capsule_gap = self.capsule_half_width + rng.uniform(-0.03, 0.06)  # the head fills the capsule
        self.capsule_fillet = rng.uniform(0.6, 1.3)
        self.capsule_db = rng.uniform(2, 16)
        self.perichondrium_db = rng.uniform(3, 16)
        # Of the capsule's caudal end, the synovial fold, from the head's centre. It wraps round a flexed head.
        self.capsule_end = rng.uniform(0.2, 1.5) if self.shape.is_flexed else rng.uniform(-0.1, 0.5)
        self.fold_db = rng.uniform(0, 13)
        self.fold_radius = rng.uniform(0.1, 0.3)
        self.labrum_db = rng.uniform(4, 17)
        self.pulvinar_db = rng.uniform(-5, 17)
        self.pulvinar_gap = rng.uniform(0.04, 0.16)
        self.pulvinar_half_width = rng.uniform(0.07, 0.22)
        self.pulvinar_onset = rng.uniform(-0.1, 0.5)  # caudal to the lower limb
        # Fat fills a socket that the head does not, and a compressed cartilage roof becomes echogenic.
        is_shallow = self.shape.head_centre[1] < SHALLOW_HEAD_DEPTH
        self.socket_fat_db = rng.uniform(-3, 12) if sample_bernoulli(rng, 0.65 if is_shallow else 0.25) else None
        self.cartilage_roof_db = sample_uniform_or_zero(rng, 3, 14, probability=0.5 if is_shallow else 0.2)
        self.tendon_thickness = sample_uniform_or_zero(rng, 0.1, 0.4, probability=0.5)
        self.pelvis_db = rng.uniform(-10, 4)
        self.pelvis_loss_db = rng.uniform(6, 26)
        self.caudal_blur = sample_log_uniform(rng, 0.05, 0.6)  # the head's caudal side merges with the neck

    def _sample_bone(self, rng: Rng) -> None:
        self.bone_db = rng.uniform(13, 29)
        self.bone_half_width = rng.uniform(0.065, 0.135)
        self.bone_mottle_db = rng.uniform(0.5, 3.5)
        self.bone_tail_fraction = sample_uniform_or_zero(rng, 0.2, 0.7, probability=0.6)
        self.wing_loss_db = sample_uniform_or_zero(rng, 0, 5, probability=0.6)  # for each radius from the rim
        self.roof_mottle_db = sample_uniform_or_zero(rng, 1, 5, probability=0.5)
        self.roof_loss_db = rng.uniform(-2, 16) * float(np.sin(self.shape.ilium.roof_angle_rad)) ** 2
        self.lower_limb_db = rng.uniform(0, 7)
        self.periosteum_db = sample_uniform_or_zero(rng, 2, 12, probability=0.5)
        self.ischium_db = self.bone_db - rng.uniform(-5, 13)
        self.femur_db = self.bone_db - rng.uniform(2, 18)
        self.nucleus_db = self.bone_db - rng.uniform(0, 14)
        self.nucleus_opacity = rng.uniform(0, 0.7)

    def _evaluate_section(self, x: Array, y: Array, z: Array) -> _Section:
        x, y, z = (a * x + b * y + c * z + offset for a, b, c, offset in self.world_to_hip[:3].tolist())
        ilium = self.shape.ilium.evaluate_fields(x, y, z)
        head_distance = self.shape.compute_head_distance(x, y, z)
        wing_distance = ilium.wing_distance + np.maximum(x - 0.4, 0)
        length = self.mottle_length
        return _Section(
            x=x,
            y=y,
            z=z,
            ilium=ilium,
            head_distance=head_distance,
            trochanter_distance=self.shape.trochanter.compute_distance(x, y, z),
            capsule_distance=compute_smooth_minimum(
                wing_distance, head_distance - self.capsule_gap, self.capsule_fillet
            ),
            mottle=self.evaluate_noise(x / (1.6 * length), y / length, z / (2 * length) + MOTTLE_NOISE_OFFSET),
        )

    def _evaluate_layers(self, section: _Section, x: Array, z: Array, layers: Tissue) -> tuple[Array, Array]:
        """Return the level of the fat and the muscles, and a layer depth that drapes them over the joint."""
        joint_distance = np.minimum(section.head_distance - self.capsule_gap, section.trochanter_distance)
        floor_distance = compute_smooth_minimum(section.ilium.wing_distance, joint_distance, MUSCLE_DRAPE_WIDTH)
        floor_mm = np.maximum(floor_distance + MUSCLE_DRAPE_WIDTH / 8, 0.03) * self.shape.head_radius_mm
        below_fat_mm = layers.layer_mm - self.fat_mm
        muscle_depth_mm = np.maximum(below_fat_mm, 0)
        thickness_mm = muscle_depth_mm + floor_mm
        fraction = below_fat_mm / thickness_mm

        width_mm, height_mm = self.fat_lobule_mm
        lobules = self.evaluate_noise(x / width_mm, layers.layer_mm / height_mm, z / width_mm + FAT_NOISE_OFFSET)
        fat_db = self.fat_db + (self.fat_septum_db + 2 * section.mottle) * compute_surface_mask(lobules, 0.35)
        level_db = _blend_level(fat_db, self.muscle_db, _compute_ramp(below_fat_mm, -0.3, 0.3))
        for septum in self.septa:
            mask = compute_surface_mask((fraction - septum.fraction) * thickness_mm, septum.half_width_mm)
            level_db = _blend_level(level_db, septum.level_db + septum.mottle_db * section.mottle, mask)
        draped_mm = np.minimum(below_fat_mm, 0) + self.fat_mm + np.maximum(fraction, 0) * self.muscle_mm
        return level_db + layers.echo_db, DRAPED_LAYER_FRACTION * draped_mm + (
            1 - DRAPED_LAYER_FRACTION
        ) * layers.layer_mm

    def _add_cartilage(self, section: _Section, level_db: Array) -> tuple[Array, Array]:
        """Add the head, the cartilage roof, the trochanter and the pelvis beyond. Also return the cartilage's mask."""
        x, y, z = section.positions
        is_medial = _compute_ramp(y, 0.2, 0.8)
        ischium_y = self.shape.ischium.centre[1]
        depth_loss_db = self.pelvis_loss_db * _compute_ramp(y, ischium_y - 0.3, ischium_y + 1.2)
        level_db = _blend_level(level_db, self.pelvis_db + PELVIS_MOTTLE_DB * section.mottle - depth_loss_db, is_medial)
        socket_distance = np.minimum(section.capsule_distance, section.head_distance - 0.5 * is_medial)
        joint_distance = np.maximum(socket_distance, y - ischium_y + 0.1)
        distance = np.minimum(joint_distance, section.trochanter_distance) + 0.025 * section.mottle
        head_x, head_y, _ = self.shape.head_centre
        blur = self.caudal_blur * _compute_ramp(x, head_x, head_x + 1) * _compute_ramp(y, head_y - 1.3, head_y - 0.5)
        cartilage = compute_interior_mask((distance - blur) / (1.5 * EDGE_HALF_WIDTH + blur), 1)
        length_x, length_y, length_z = STIPPLE_LENGTHS
        stipple = self.evaluate_noise(x / length_x, y / length_y, z / length_z + STIPPLE_NOISE_OFFSET)
        vascularity = 0.25 + 0.75 * _compute_ramp(section.head_distance, 0, -0.25)
        stipple_db = self.stipple_db * vascularity * np.clip(stipple - self.stipple_threshold, 0, 1.6)
        return _blend_level(level_db, self.cartilage_db + stipple_db + 0.6 * section.mottle, cartilage), cartilage

    def _add_socket_tissue(self, section: _Section, level_db: Array, cartilage: Array) -> Array:
        """Add the echoes between the bone and the head, and the tendon of the rectus femoris on the wing."""
        mottle_db = self.mottle_db * section.mottle
        gap = cartilage * _compute_ramp(section.head_distance, 0.02, 0.14)
        level_db = level_db + self.cartilage_roof_db * gap * _compute_ramp(section.x, 0.8, 0.4)
        if self.socket_fat_db is not None:
            onset = self.pulvinar_onset - 0.35
            fat = gap * _compute_ramp(section.ilium.beyond_end, onset - 0.1, onset + 0.15)
            fat *= _compute_ramp(section.y, 0.3, 0.6) * _compute_ramp(section.ilium.distance, 0.03, 0.15)
            level_db = _blend_level(level_db, self.socket_fat_db + 1.5 * mottle_db, fat)
        if self.tendon_thickness:
            thickness = self.tendon_thickness * _compute_ramp(section.x, -1.6, -0.4)
            tendon = compute_interior_mask(section.ilium.wing_distance - thickness, EDGE_HALF_WIDTH)
            tendon *= _compute_ramp(section.x, -0.05, -0.35) * _compute_ramp(section.y, 0.4, 0.1)
            level_db = _blend_level(level_db, self.perichondrium_db + mottle_db, tendon)
        return level_db

    def _add_capsule(self, section: _Section, level_db: Array) -> Array:
        """Add the periosteum, the perichondrium and the capsule, which form one band from the wing over the head."""
        x, y, _ = section.positions
        head_x, head_y, _ = self.shape.head_centre
        mottle_db = self.mottle_db * section.mottle
        is_lateral = _compute_ramp(y, head_y + 0.5, head_y + 0.1) if self.shape.is_flexed else _compute_ramp(y, 0.3, 0)
        is_lateral = np.maximum(is_lateral, _compute_ramp(x, 0.2, 0))
        extent = _compute_ramp(x, head_x + self.capsule_end + 0.15, head_x + self.capsule_end - 0.15)
        capsule = compute_surface_mask(section.capsule_distance - 0.02, self.capsule_half_width) * is_lateral * extent
        capsule_db = _blend_level(self.periosteum_db, self.perichondrium_db, _compute_ramp(x, -1.1, -0.4))
        capsule_db = _blend_level(capsule_db, self.capsule_db, _compute_ramp(x, -0.1, 0.3))
        capsule_db -= CAUDAL_CAPSULE_LOSS_DB * _compute_ramp(x, head_x + 0.3, head_x + 1.2)
        capsule *= 1 if self.periosteum_db else _compute_ramp(x, -1.1, -0.4)
        return _blend_level(level_db, capsule_db + mottle_db, np.minimum(1.25 * capsule, 1))

    def _add_fold_and_labrum(self, section: _Section, level_db: Array) -> Array:
        x, y, z = section.positions
        head_x, head_y, _ = self.shape.head_centre
        mottle_db = self.mottle_db * section.mottle
        fold_distance = compute_norm(
            0.7 * (x - head_x - min(self.capsule_end, 0.5)), y - head_y + 0.97 + self.fold_radius
        )
        fold = compute_surface_mask(fold_distance, self.fold_radius) * _compute_ramp(np.abs(z), 0.9, 0.5)
        level_db = _blend_level(level_db, self.fold_db + mottle_db, fold)
        labrum = compute_interior_mask(self.shape.compute_labrum_distance(x, y, z), EDGE_HALF_WIDTH)
        return _blend_level(level_db, self.labrum_db + 0.6 * mottle_db, labrum)

    def _add_pulvinar(self, section: _Section, level_db: Array) -> Array:
        """Add the fat and the ligament of the acetabular fossa, which line the head's medial side."""
        _, y, z = section.positions
        _, head_y, _ = self.shape.head_centre
        mottle_db = self.mottle_db * section.mottle
        width = self.pulvinar_half_width
        pulvinar = compute_surface_mask(
            section.head_distance - self.pulvinar_gap - width / 2 + 0.04 * section.mottle, width
        )
        pulvinar *= _compute_ramp(y, head_y + 0.3, head_y + 0.65) * _compute_ramp(np.abs(z), 1, 0.5)
        pulvinar *= _compute_ramp(section.ilium.beyond_shadow, self.pulvinar_onset - 0.1, self.pulvinar_onset + 0.15)
        return _blend_level(level_db, self.pulvinar_db + 1.5 * mottle_db, np.minimum(1.3 * pulvinar, 1))

    def _add_bone_echo(self, level_db: Array, distance: Array, echo_db: Array, weight: Array, widening: float) -> Array:
        half_width = widening * self.bone_half_width
        surface = compute_surface_mask(distance + ECHO_INSET, half_width)
        if self.bone_tail_fraction:  # reverberation within the cortex
            tail = compute_surface_mask(distance + 3 * ECHO_INSET, 1.6 * half_width)
            surface = np.maximum(surface, self.bone_tail_fraction * tail)
        return level_db + np.maximum(echo_db - level_db, 0) * np.minimum(1.15 * surface, 1) * weight

    def _add_ilium(self, section: _Section, level_db: Array) -> tuple[Array, Array]:
        """Add the ilium's echo. Also return the mask of the bone that attenuates."""
        ilium = section.ilium
        off_plane = _compute_ramp(np.abs(section.z), 0.5 * LOWER_LIMB_HALF_SPAN, 1.5 * LOWER_LIMB_HALF_SPAN)
        is_roof = _compute_ramp(ilium.along_roof, 0, 0.3) * _compute_ramp(section.x, -0.3, -0.1)
        is_limb = _compute_ramp(ilium.beyond_end, -0.45, -0.15)
        limb_db = (self.lower_limb_db * (1 - off_plane) - OFF_PLANE_LIMB_LOSS_DB * off_plane) * is_limb
        echo_db = self.bone_db + self.bone_mottle_db * section.mottle - self.wing_loss_db * np.maximum(-section.x, 0)
        echo_db += is_roof * (limb_db - self.roof_loss_db + self.roof_mottle_db * section.mottle)
        weight = compute_interior_mask(ilium.beyond_end, EDGE_HALF_WIDTH)
        distance = ilium.distance + ILIUM_ROUGHNESS * section.mottle
        level_db = self._add_bone_echo(level_db, distance, echo_db, weight, widening=1)
        opacity = compute_interior_mask(np.maximum(distance + SHADOW_INSET, ilium.beyond_shadow), EDGE_HALF_WIDTH)
        return level_db, opacity

    def _add_other_bones(self, section: _Section, level_db: Array) -> tuple[Array, Array]:
        """Add the ischium, the femur and the ossific nucleus. Also return the mask of the bone that attenuates."""
        positions = section.positions
        mottle_db = self.mottle_db * section.mottle
        roughness = BONE_ROUGHNESS * section.mottle
        ischium = self.shape.ischium.compute_distance(*positions) + roughness
        _, ischium_y, _ = self.shape.ischium.compute_unit_coordinates(*positions)
        is_facing = _compute_ramp(ischium_y, 0.2, -0.4)
        level_db = self._add_bone_echo(level_db, ischium, self.ischium_db + 0.6 * mottle_db, is_facing, widening=1.2)

        femur_offsets = self.shape.femur.compute_offsets(*positions)
        femur = compute_norm(*femur_offsets) - self.shape.femur.radius + roughness
        is_facing = _compute_ramp(femur_offsets[1], 0.4, -0.2)
        level_db = self._add_bone_echo(level_db, femur, self.femur_db + 0.8 * mottle_db, is_facing, widening=1.15)
        opacity = compute_interior_mask(np.minimum(ischium, femur) + SHADOW_INSET, EDGE_HALF_WIDTH)

        if self.shape.nucleus_radius:
            nucleus = self.shape.compute_nucleus_distance(*positions) + 2 * roughness
            is_facing = _compute_ramp(section.y - self.shape.head_centre[1], 0.1, -0.1)
            level_db = self._add_bone_echo(level_db, nucleus, self.nucleus_db + mottle_db, is_facing, widening=1)
            opacity = np.maximum(opacity, self.nucleus_opacity * compute_interior_mask(nucleus + 0.1, EDGE_HALF_WIDTH))
        return level_db, opacity

    @override
    def add_structures(self, x: Array, y: Array, z: Array, layers: Tissue) -> Tissue:
        section = self._evaluate_section(x, y, z)
        level_db, layer_mm = self._evaluate_layers(section, x, z, layers)
        level_db, cartilage = self._add_cartilage(section, level_db)
        level_db = self._add_socket_tissue(section, level_db, cartilage)
        level_db = self._add_capsule(section, level_db)
        level_db = self._add_fold_and_labrum(section, level_db)
        level_db = self._add_pulvinar(section, level_db)
        level_db, ilium_opacity = self._add_ilium(section, level_db)
        level_db, other_opacity = self._add_other_bones(section, level_db)
        fibrous = (1 - CARTILAGE_FIBRE_LOSS * cartilage) * (1 - PELVIS_FIBRE_LOSS * _compute_ramp(section.y, 0, 0.6))
        fibrous *= 1 - (1 - self.muscle_fibre_fraction) * _compute_ramp(layer_mm - self.fat_mm, 0, self.muscle_mm / 2)
        return Tissue(level_db, layer_mm, fibrous, bone=np.maximum(ilium_opacity, other_opacity))
