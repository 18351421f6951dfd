"""Least-squares lines, planes, circles and spheres."""

import math
from typing import NamedTuple

import numpy as np

from sonokine.core.arrays import Array

REWEIGHTING_COUNT = 2


class Hyperplane(NamedTuple):
    """A line in 2D or a plane in 3D, by a point on it and its unit normal."""

    point: Array
    normal: Array

    def measure_distance(self, points: Array) -> Array:
        """Return the distance of `points`, shape (..., dimension), which is positive on the side of the normal."""
        return np.asarray((points - self.point) @ self.normal)

    def project_points(self, points: Array) -> Array:
        """Return the nearest point to each of `points`, shape (..., dimension)."""
        return np.asarray(points - self.measure_distance(points)[..., None] * self.normal)


class Sphere(NamedTuple):
    """A circle in 2D or a sphere in 3D."""

    centre: Array
    radius: float


def fit_hyperplane(points: Array, outward_direction: Array) -> Hyperplane:
    """Fit `points`, shape (point, dimension), with a normal that is on the side of `outward_direction`."""
    centroid = points.mean(axis=0)
    _, axes = np.linalg.eigh(np.cov(points.T))
    normal = axes[:, 0]
    return Hyperplane(centroid, normal if normal @ outward_direction >= 0 else -normal)


def regress_values(design: Array, values: Array, weights: Array, outlier_distance: float = math.inf) -> Array:
    """Return the weighted least-squares coefficients of the columns of `design`, shape (point, term).

    A residual of `outlier_distance` halves a point's weight. Too few points give the smallest coefficients.
    """
    residuals = np.zeros(len(values))
    for _ in range(1 + REWEIGHTING_COUNT * math.isfinite(outlier_distance)):
        root_weights = np.sqrt(weights / (1 + (residuals / outlier_distance) ** 2))
        coefficients = np.linalg.lstsq(root_weights[:, None] * design, root_weights * values)[0]
        residuals = values - design @ coefficients
    return coefficients


def fit_sphere(points: Array) -> Sphere:
    """Fit `points`, shape (point, dimension), by Kåsa's algebraic method."""
    centroid = points.mean(axis=0)
    offsets = points - centroid
    design = np.column_stack([2 * offsets, np.ones(len(points))])
    solution = np.linalg.lstsq(design, (offsets**2).sum(axis=1))[0]
    centre_offset = solution[:-1]
    return Sphere(centroid + centre_offset, float(np.sqrt(solution[-1] + centre_offset @ centre_offset)))


def normalize_vector(vector: Array) -> Array:
    """Return `vector` at unit length."""
    return np.asarray(vector / np.linalg.norm(vector))


def measure_angle_deg(first_vector: Array, second_vector: Array) -> float:
    """Return the angle between two vectors, from 0 to 180°."""
    cosine = normalize_vector(first_vector) @ normalize_vector(second_vector)
    return float(np.degrees(np.arccos(np.clip(cosine, -1, 1))))
