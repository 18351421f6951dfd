"""The surfaces of an infant hip, from normal to decentred, as signed distances and curves.

Hip coordinates are in radii of the femoral head. Their origin is the corner of the ilium's wing and roof in the
standard plane; x points caudally, y medially (deeper) and z anteriorly. Away from the standard plane the socket curves
round the head, so most surfaces are defined in socket coordinates, from which that curvature is removed.
"""

import math
from dataclasses import dataclass

import numpy as np

from sonokine.core.arrays import Array
from sonokine_training.simulation.sampling import Rng, sample_bernoulli, sample_uniform_or_zero

BONE_BAND_THICKNESS = 0.14  # of a bone's mask, beneath its surface: about 1 mm, as its echo is
MIN_ROOF_LENGTH = 0.25  # beyond the turning point, however far the section is from the standard plane
WING_CURVATURE_ONSET = 0.15  # the wing stays straight within about this distance of the standard plane
WING_LENGTH = 5.5
LABRUM_HALF_AXES = (0.19, 0.11)  # along the head's surface, and across it
LABRUM_HALF_SPAN = 0.95  # along z
FEMUR_LENGTH = 6
NUCLEUS_OFFSET = 0.08  # caudal to the head's centre

NORMAL_HIP_PROBABILITY = 0.5  # the rest are spread evenly over the whole range of alpha
ROOF_ANGLE_RANGE_DEG = (32, 77)
DECENTRING_ANGLE_DEG = 47  # the head can leave a socket whose roof is flatter than this
# Coverage falls by about a point for each degree of alpha. With its scatter they correlate at about 0.85.
COVERAGE_AT_60_DEG = 0.5
COVERAGE_PER_DEG = 0.0085
COVERAGE_SD = 0.055

type Point = tuple[float, float, float]


def compute_norm(x: Array, y: Array, z: Array | float = 0.0) -> Array:
    """Return the length of (x, y, z). `numpy.hypot` is several times slower."""
    return np.sqrt(x * x + y * y + z * z)


def compute_smooth_minimum(first: Array, second: Array, width: float) -> Array:
    """Return the minimum of two distances, rounded where they differ by less than `width`."""
    overlap = np.maximum(width - np.abs(first - second), 0)
    return np.minimum(first, second) - overlap * overlap / (4 * width)


@dataclass(frozen=True, slots=True)
class Ellipsoid:
    """An ellipsoid whose first axis is rotated by `tilt_rad` from x towards y."""

    centre: Point
    half_axes: Point
    tilt_rad: float = 0.0

    def compute_unit_coordinates(self, x: Array, y: Array, z: Array) -> tuple[Array, Array, Array]:
        """Return the coordinates in which this ellipsoid is the unit sphere."""
        dx, dy, dz = (position - centre for position, centre in zip((x, y, z), self.centre, strict=True))
        cosine = math.cos(self.tilt_rad)
        sine = math.sin(self.tilt_rad)
        length, height, span = self.half_axes
        return (dx * cosine + dy * sine) / length, (dy * cosine - dx * sine) / height, dz / span

    def compute_distance(self, x: Array, y: Array, z: Array) -> Array:
        """Return a signed distance that is exact along the second axis."""
        return (compute_norm(*self.compute_unit_coordinates(x, y, z)) - 1) * self.half_axes[1]


@dataclass(frozen=True, slots=True)
class Ilium:
    """The iliac wing, the bony rim and the bony roof down to the lower limb.

    Attributes:
        roof_angle_rad: Angle of the roof's chord to the x axis. Graf's alpha is measured, and differs slightly.
        turning_distance: Distance along the roof from the origin to the turning point. A larger one rounds the rim.
        roof_length: Distance along the roof to the lower limb, in the standard plane.
        roof_concavity: Greatest depth of the roof behind its chord.
        roof_shortening: Fraction of `roof_length` that is lost at z = ±1.
        socket_curvature: Curvature along z of the socket, towards x and towards y.
        wing_twist: Slope of the wing for each unit of z: it rises in front, and sinks into the gluteal fossa behind.
        wing_curvature: Curvature of the wing for each unit of |z|.
        flare_start: Distance from the rim at which the wing starts to curve towards the skin.
        flare: That curvature.
        ripple: Amplitude, wavenumber and phase of the wing's unevenness.
    """

    roof_angle_rad: float
    turning_distance: float
    roof_length: float
    roof_concavity: float
    roof_shortening: float
    socket_curvature: tuple[float, float]
    wing_twist: float
    wing_curvature: float
    flare_start: float
    flare: float
    ripple: tuple[float, float, float]

    def convert_to_socket(self, x: Array, y: Array, z: Array) -> tuple[Array, Array]:
        """Return x and y in socket coordinates."""
        sag = z * z / 2
        return x - self.socket_curvature[0] * sag, y - self.socket_curvature[1] * sag

    def convert_from_socket(self, x: Array | float, y: Array | float, z: Array) -> Array:
        """Return points in hip coordinates, shape (point, 3), given socket coordinates and z of shape (point,)."""
        sag = z * z / 2
        return np.stack([x + self.socket_curvature[0] * sag, y + self.socket_curvature[1] * sag, z], axis=-1)

    def compute_wing_depth(self, socket_x: Array, z: Array) -> Array:
        """Return the y of the wing's surface in socket coordinates."""
        cranial = np.maximum(-socket_x, 0)
        curvature = self.wing_curvature * (np.sqrt(z * z + WING_CURVATURE_ONSET**2) - WING_CURVATURE_ONSET)
        flare = self.flare * np.maximum(cranial - self.flare_start, 0) ** 2
        amplitude, wavenumber, phase = self.ripple
        ripple = amplitude * np.minimum(cranial, 1) * np.sin(wavenumber * (cranial + z) + phase)
        return ripple - flare - cranial * (self.wing_twist * z + curvature * np.minimum(cranial, 3))

    def compute_roof_length(self, z: Array) -> Array:
        """Return the distance along the roof to its deep end."""
        length = self.roof_length * (1 - self.roof_shortening * z * z)
        return np.maximum(length, self.turning_distance + MIN_ROOF_LENGTH)

    def locate_roof_points(self, distance: Array | float, z: Array) -> Array:
        """Return the points of the roof's chord at `distance` from the corner, shape (point, 3)."""
        angle_rad = self.roof_angle_rad
        return self.convert_from_socket(distance * math.cos(angle_rad), distance * math.sin(angle_rad), z)

    def evaluate_fields(self, x: Array, y: Array, z: Array) -> IliumFields:
        """Return the distances at positions in hip coordinates."""
        x, y = self.convert_to_socket(x, y, z)
        cosine = math.cos(self.roof_angle_rad)
        sine = math.sin(self.roof_angle_rad)
        along_roof = x * cosine + y * sine
        roof_length = self.compute_roof_length(z)
        roof_fraction = np.clip((along_roof - self.turning_distance) / (roof_length - self.turning_distance), 0, 1)
        roof = x * sine - y * cosine + 4 * self.roof_concavity * roof_fraction * (1 - roof_fraction)
        wing = self.compute_wing_depth(x, z) - y
        return IliumFields(
            distance=-compute_smooth_minimum(-wing, -roof, self.turning_distance * sine),
            wing_distance=wing,
            along_roof=along_roof,
            beyond_end=np.maximum(along_roof - roof_length, -WING_LENGTH - x),
            beyond_shadow=x - roof_length * cosine,
        )


@dataclass(frozen=True, slots=True)
class IliumFields:
    """Signed distances from the parts of the ilium, negative inside.

    Attributes:
        distance: From the surface of the wing and the roof, continued past their ends.
        wing_distance: From the wing's surface, continued past the rim.
        along_roof: Along the roof's chord, from the corner.
        beyond_end: Past the lower limb or the iliac crest.
        beyond_shadow: Caudal to the lower limb, where the triradiate cartilage transmits sound.
    """

    distance: Array
    wing_distance: Array
    along_roof: Array
    beyond_end: Array
    beyond_shadow: Array


@dataclass(frozen=True, slots=True)
class Femur:
    """The ossified metaphysis and shaft: a cylinder with a rounded end, whose surface is the chondro-osseous border."""

    end_centre: Point
    radius: float
    shaft_angle_rad: float

    def compute_offsets(self, x: Array, y: Array, z: Array) -> tuple[Array, Array, Array]:
        """Return the vector from the nearest point of the axis."""
        dx, dy, dz = (position - centre for position, centre in zip((x, y, z), self.end_centre, strict=True))
        cosine = math.cos(self.shaft_angle_rad)
        sine = math.sin(self.shaft_angle_rad)
        along_axis = np.clip(dx * cosine + dy * sine, 0, FEMUR_LENGTH)
        return dx - along_axis * cosine, dy - along_axis * sine, dz


@dataclass(frozen=True, slots=True)
class HipShape:
    """One infant's hip in one posture.

    Attributes:
        head_radius_mm: The unit of hip coordinates.
        head_centre: Centre of the cartilaginous head, a sphere.
        nucleus_radius: Radius of its ossific nucleus; 0 for none.
        labrum_centre: x and y of the labrum in socket coordinates.
        trochanter: The cartilaginous greater trochanter.
        is_flexed: Whether the hip is flexed, which takes the femur's shaft out of the coronal plane.
        is_decentred: Whether the head has left the socket.
    """

    head_radius_mm: float
    head_centre: Point
    nucleus_radius: float
    ilium: Ilium
    ischium: Ellipsoid
    labrum_centre: tuple[float, float]
    femur: Femur
    trochanter: Ellipsoid
    is_flexed: bool
    is_decentred: bool

    @property
    def joint_height(self) -> float:
        """How far the head or the trochanter rises above the rim."""
        return max(1.2 - self.head_centre[1], self.trochanter.half_axes[1] - self.trochanter.centre[1])

    def compute_head_distance(self, x: Array, y: Array, z: Array) -> Array:
        """Return the signed distance from the head's surface."""
        centre_x, centre_y, centre_z = self.head_centre
        return compute_norm(x - centre_x, y - centre_y, z - centre_z) - 1

    def compute_nucleus_distance(self, x: Array, y: Array, z: Array) -> Array:
        """Return the signed distance from the ossific nucleus."""
        return self.compute_head_distance(x - NUCLEUS_OFFSET, y, z) + 1 - self.nucleus_radius

    def compute_labrum_distance(self, x: Array, y: Array, z: Array) -> Array:
        """Return the signed distance from the labrum, which lies along the head's surface and thins out along z."""
        centre_x, centre_y = self.labrum_centre
        tangent_rad = math.atan2(centre_y - self.head_centre[1], centre_x - self.head_centre[0]) + math.pi / 2
        labrum = Ellipsoid((centre_x, centre_y, 0), (*LABRUM_HALF_AXES, 1), tangent_rad)
        relative_z = z / LABRUM_HALF_SPAN
        return labrum.compute_distance(*self.ilium.convert_to_socket(x, y, z), relative_z * relative_z)

    def compute_masks(self, x: Array, y: Array, z: Array) -> dict[str, Array]:
        """Return the boolean mask of each structure. A bone's is a band beneath the surface that faces the probe."""
        ilium = self.ilium.evaluate_fields(x, y, z)
        _, ischium_y, _ = self.ischium.compute_unit_coordinates(x, y, z)
        femur_offsets = self.femur.compute_offsets(x, y, z)
        femur_distance = compute_norm(*femur_offsets) - self.femur.radius
        return {
            "ilium": _is_in_bone_band(ilium.distance) & (ilium.beyond_end < 0),
            "head": self.compute_head_distance(x, y, z) < 0,
            "ischium": _is_in_bone_band(self.ischium.compute_distance(x, y, z)) & (ischium_y < 0),
            "labrum": self.compute_labrum_distance(x, y, z) < 0,
            "femur": _is_in_bone_band(femur_distance) & (femur_offsets[1] < 0),
        }


def _is_in_bone_band(distance: Array) -> Array:
    return (distance < 0) & (distance > -BONE_BAND_THICKNESS)


def _sample_roof_angle_deg(rng: Rng) -> float:
    is_normal = sample_bernoulli(rng, NORMAL_HIP_PROBABILITY)
    angle_deg = rng.normal(64, 5) if is_normal else rng.uniform(*ROOF_ANGLE_RANGE_DEG)
    return float(np.clip(angle_deg, *ROOF_ANGLE_RANGE_DEG))


def _sample_ilium(rng: Rng, roof_angle_deg: float, dysplasia: float) -> Ilium:
    return Ilium(
        roof_angle_rad=math.radians(roof_angle_deg),
        turning_distance=rng.uniform(0.08, 0.26) + dysplasia * rng.uniform(0, 0.28),
        roof_length=rng.uniform(0.78, 1.35) + 0.15 * dysplasia,
        roof_concavity=rng.uniform(0, 0.1) * (1 - 0.6 * dysplasia),
        roof_shortening=rng.uniform(0.5, 1),
        socket_curvature=(rng.uniform(0.3, 0.7), rng.uniform(0.2, 0.55)),
        wing_twist=rng.uniform(0.15, 0.38),
        wing_curvature=rng.uniform(0.02, 0.1),
        flare_start=rng.uniform(1.5, 3.5),
        flare=sample_uniform_or_zero(rng, -0.03, 0.16, probability=0.7),
        ripple=(rng.uniform(0, 0.016), rng.uniform(2, 6), rng.uniform(0, 2 * math.pi)),
    )


def _sample_head_centre(rng: Rng, ilium: Ilium, dysplasia: float, is_decentred: bool) -> Point:
    """Return the centre of a head that rests on the roof's cartilage, at a depth that follows alpha."""
    angle_rad = ilium.roof_angle_rad
    coverage = COVERAGE_AT_60_DEG + COVERAGE_PER_DEG * (math.degrees(angle_rad) - 60) + rng.normal(0, COVERAGE_SD)
    if is_decentred:
        coverage = rng.uniform(-0.1, 0.27)
    y = 2 * coverage - 1
    cartilage_thickness = rng.uniform(0.02, 0.24) + dysplasia * rng.uniform(0, 0.15)
    x = (1 + cartilage_thickness + y * math.cos(angle_rad)) / math.sin(angle_rad)
    return max(x, 0.35), y, rng.normal(0, 0.05)


def _sample_labrum_centre(rng: Rng, head_centre: Point, dysplasia: float) -> tuple[float, float]:
    """Return the point just outside the head that the cartilage roof reaches from the rim."""
    head_x, head_y, _ = head_centre
    head_distance = math.hypot(head_x, head_y)
    orbit_radius = rng.uniform(1.06, 1.14)
    roof_length = max(rng.uniform(0.48, 0.85) + dysplasia * rng.uniform(0, 0.3), head_distance - orbit_radius + 0.15)
    cosine = (head_distance**2 + roof_length**2 - orbit_radius**2) / (2 * head_distance * roof_length)
    angle_rad = math.atan2(head_y, head_x) - math.acos(cosine)
    return roof_length * math.cos(angle_rad), roof_length * math.sin(angle_rad)


def _sample_ischium(rng: Rng, ilium: Ilium, head_centre: Point, is_flexed: bool) -> Ellipsoid:
    length = rng.uniform(0.4, 1.0 if is_flexed else 0.7)
    height = rng.uniform(0.22, 0.45)
    limb_x = ilium.roof_length * math.cos(ilium.roof_angle_rad)
    limb_y = ilium.roof_length * math.sin(ilium.roof_angle_rad)
    triradiate_gap = rng.uniform(0.25, 0.75)
    top_y = max(limb_y + rng.uniform(0.1, 0.7), head_centre[1] + rng.uniform(1.15, 1.5))
    return Ellipsoid(
        centre=(limb_x + triradiate_gap + length, top_y + height, -rng.uniform(0.1, 0.6)),
        half_axes=(length, height, rng.uniform(0.9, 1.6)),
        tilt_rad=rng.normal(-0.3 if is_flexed else 0, 0.17),
    )


def _sample_femur(rng: Rng, head_centre: Point, is_flexed: bool) -> tuple[Femur, Ellipsoid]:
    """Return the femur and its trochanter. An adducted or rotated femur sometimes hides the head."""
    head_x, head_y, _ = head_centre
    hides_head = sample_bernoulli(rng, 0.09)
    edge_x = head_x + (rng.uniform(-0.8, 0.3) if hides_head else rng.uniform(0.55, 1.1))
    top_y = head_y - rng.uniform(0.45, 1.25)
    radius = rng.uniform(0.7, 1.3)
    z = rng.uniform(0.5, 2.4) if is_flexed and not hides_head else rng.normal(0, 0.2)
    femur = Femur((edge_x + radius, top_y + radius, z), radius, shaft_angle_rad=rng.normal(0, 0.22))
    trochanter = Ellipsoid(
        centre=(edge_x + rng.uniform(0.5, 1), top_y + rng.uniform(-0.15, 0.15), z),
        half_axes=(rng.uniform(0.9, 1.35), rng.uniform(0.45, 0.85), rng.uniform(1, 1.5)),
        tilt_rad=rng.normal(-0.1, 0.15),
    )
    return femur, trochanter


def sample_hip_shape(rng: Rng) -> HipShape:
    """Return a random hip of an infant up to about six months old. Dysplasia is far more common than in a clinic."""
    roof_angle_deg = _sample_roof_angle_deg(rng)
    dysplasia = float(np.clip((62 - roof_angle_deg) / 24, 0, 1))
    is_decentred = sample_bernoulli(rng, float(np.clip((DECENTRING_ANGLE_DEG - roof_angle_deg) / 12, 0, 0.8)))
    is_flexed = sample_bernoulli(rng, 0.45)
    ilium = _sample_ilium(rng, roof_angle_deg, dysplasia)
    head_centre = _sample_head_centre(rng, ilium, dysplasia, is_decentred)
    femur, trochanter = _sample_femur(rng, head_centre, is_flexed)
    return HipShape(
        head_radius_mm=rng.uniform(5.8, 9.2),
        head_centre=head_centre,
        nucleus_radius=sample_uniform_or_zero(rng, 0.08, 0.5, probability=0.35),
        ilium=ilium,
        ischium=_sample_ischium(rng, ilium, head_centre, is_flexed),
        labrum_centre=_sample_labrum_centre(rng, head_centre, dysplasia),
        femur=femur,
        trochanter=trochanter,
        is_flexed=is_flexed,
        is_decentred=is_decentred,
    )
