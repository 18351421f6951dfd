"""Fit a modulus map to the measured axial strain: L-BFGS on a robust misfit plus a penalty on its gradient.

The mesh's boundary follows the measured displacement, so no force or boundary condition is assumed. The constants
were selected on finite-element phantoms from the project's simulator.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft, optimize

from sonokine.core.arrays import Array
from sonokine.core.timing import time_stage
from sonokine.elastography.modulus.depth_profile import create_profile_basis, detect_depth_profile
from sonokine.elastography.modulus.finite_element import ElasticModel, Solution
from sonokine.elastography.modulus.measurements import Measurements
from sonokine.elastography.motion import HALF_CONFIDENCE_ERROR

LAME_RATIO_RANGE = (2, 50)  # λ/μ of incompressible tissue, from plane stress to nearly plane strain
MAX_SPREADING_LAME_RATIO = 15  # above this, the tissue expands within the image plane, so its load stays there too
# Axial and lateral, in units of the median modulus. Lateral displacement is noisier, so it is imposed less firmly.
BOUNDARY_SPRING_STIFFNESS = (1000, 4)

# Strains are in units of the mean strain.
MODEL_ERROR = 0.05  # the error of the 2D model and of the mesh, at the mean strain
MODEL_ERROR_STRAIN_FLOOR = 0.4  # below about this strain, that error no longer falls with the strain
OUTLIER_RESIDUAL = 0.1  # the misfit is quadratic below this weighted residual, and linear above
MIN_INVERTED_STRAIN = 0.1
INITIAL_CONTRAST = 0.7  # the initial modulus is the strain to the power of minus this
MAX_LOG_MODULUS = 5  # keeps the stiffness matrix well conditioned

# The penalty on a step in log modulus between adjacent elements is quadratic below SMOOTH_STEP, then linear like the
# total variation, and logarithmic above EDGE_STEP, so that inclusions keep their contrast.
PENALTY_WEIGHT = 0.007
SMOOTH_STEP = 0.01
EDGE_STEP = 0.1

# Limits on the number of forward solutions, which take most of the time.
EVALUATION_COUNT = 32
PROFILE_EVALUATION_COUNT = 16  # further ones, if there is a depth profile

PRECONDITIONER_PENALTY_FACTOR = 0.3  # the penalty's mean curvature, as a fraction of that in uniform tissue
PRECONDITIONER_DATA_CURVATURE = 0.5  # of the misfit, for horizontal layers
PRECONDITIONER_FLOOR = 1e-3


@dataclass(frozen=True, slots=True)
class ModulusFit:
    """The solution of the inverse problem.

    Attributes:
        log_modulus: Each element's log modulus, up to a constant; shape (row, column).
        depth_profile: The log of the apparent stiffening that was removed from each row, or None if there was none.
        residual: The predicted minus the measured strain, in units of the mean strain; shape (row, column).
        lame_ratio: The model's λ/μ.
    """

    log_modulus: Array
    depth_profile: Array | None
    residual: Array
    lame_ratio: float


def fit_modulus(measurements: Measurements, *, correct_depth: bool) -> ModulusFit:
    """Return the modulus map whose strain best matches `measurements`.

    Args:
        measurements: The measured motion.
        correct_depth: Whether to attribute a smooth profile that all lines share to the load, and remove it.
    """
    lame_ratio = _estimate_lame_ratio(measurements.expansion_ratio)
    springs = np.zeros_like(measurements.displacement_mm)
    springs[[0, -1]] = BOUNDARY_SPRING_STIFFNESS
    springs[:, [0, -1]] = BOUNDARY_SPRING_STIFFNESS
    model = ElasticModel(measurements.mesh, lame_ratio, measurements.displacement_mm, springs)

    initial = -INITIAL_CONTRAST * measurements.confidence * compute_log_strain(measurements.strain)
    objective = Objective(model, measurements)
    log_modulus, _ = objective.find_minimum(initial, None, EVALUATION_COUNT)
    has_spreading_load = correct_depth and lame_ratio < MAX_SPREADING_LAME_RATIO
    profile = detect_depth_profile(log_modulus, measurements.confidence) if has_spreading_load else None
    if profile is None:
        return ModulusFit(log_modulus, None, objective.compute_residual(log_modulus), lame_ratio)
    log_modulus, profile = objective.find_minimum(log_modulus, profile, PROFILE_EVALUATION_COUNT)
    return ModulusFit(log_modulus, profile, objective.compute_residual(log_modulus + profile[:, None]), lame_ratio)


def compute_log_strain(strain: Array) -> Array:
    """Return the logarithm of `strain`, in units of its mean, with small and reversed values raised to a floor."""
    return np.log(np.maximum(strain, MIN_INVERTED_STRAIN))


def _estimate_lame_ratio(expansion_ratio: float) -> float:
    """Return the λ/μ for which a body with no lateral stress expands by `expansion_ratio` = λ / (λ + 2μ)."""
    lowest, highest = (ratio / (ratio + 2) for ratio in LAME_RATIO_RANGE)
    expansion_ratio = min(max(expansion_ratio, lowest), highest)
    return 2 * expansion_ratio / (1 - expansion_ratio)


class Objective:
    """The function to minimize, over scaled cosine coefficients of log modulus and the depth profile."""

    def __init__(self, model: ElasticModel, measurements: Measurements) -> None:
        self._model = model
        self._strain = measurements.strain
        measurement_variance = HALF_CONFIDENCE_ERROR**2 * (1 / measurements.confidence - 1)
        strain_level = (self._strain**2 + MODEL_ERROR_STRAIN_FLOOR**2) / (1 + MODEL_ERROR_STRAIN_FLOOR**2)
        self._weights = 1 / (measurement_variance / MODEL_ERROR**2 + strain_level)
        self._scales = _create_preconditioner(measurements.mesh.shape)

    def find_minimum(
        self, apparent_log_modulus: Array, profile: Array | None, evaluation_count: int
    ) -> tuple[Array, Array]:
        """Return the fitted log modulus and depth profile.

        Args:
            apparent_log_modulus: The initial log modulus plus the profile, shape (row, column).
            profile: The initial depth profile, shape (row,); None to keep it at 0.
            evaluation_count: The limit on evaluations of the function.
        """
        row_count, column_count = self._strain.shape
        basis = np.zeros((row_count, 0))
        coefficients = np.zeros(0)
        if profile is not None:
            basis = create_profile_basis(row_count) / np.sqrt(column_count)
            coefficients = column_count * basis.T @ profile
        spectrum = fft.dctn(apparent_log_modulus - (basis @ coefficients)[:, None], norm="ortho")
        spectrum[0, 0] = 0
        initial = np.concatenate([(spectrum / self._scales).ravel(), coefficients])
        limits = {"maxfun": evaluation_count, "maxiter": evaluation_count}
        optimum = optimize.minimize(
            self._compute_value_and_gradient, initial, (basis,), "L-BFGS-B", jac=True, options=limits
        ).x
        return self._decode_parameters(optimum, basis)

    def compute_residual(self, apparent_log_modulus: Array) -> Array:
        """Return the predicted minus the measured strain."""
        return self._solve_equilibrium(apparent_log_modulus).axial_strain - self._strain

    def _solve_equilibrium(self, apparent_log_modulus: Array) -> Solution:
        return self._model.solve_equilibrium(np.exp(apparent_log_modulus.clip(-MAX_LOG_MODULUS, MAX_LOG_MODULUS)))

    def _decode_parameters(self, parameters: Array, basis: Array) -> tuple[Array, Array]:
        spectrum, coefficients = np.split(parameters, [self._strain.size])
        return fft.idctn(self._scales * spectrum.reshape(self._strain.shape), norm="ortho"), basis @ coefficients

    def _compute_value_and_gradient(self, parameters: Array, basis: Array) -> tuple[float, Array]:
        """Return the objective and its gradient."""
        with time_stage("derive"):
            log_modulus, profile = self._decode_parameters(parameters, basis)
            solution = self._solve_equilibrium(log_modulus + profile[:, None])
            residual = solution.axial_strain - self._strain
            attenuation = np.sqrt(1 + self._weights * (residual / OUTLIER_RESIDUAL) ** 2)
            misfit = OUTLIER_RESIDUAL**2 * (attenuation - 1).sum()
            misfit_gradient = self._model.compute_gradient(solution, self._weights * residual / attenuation)
            penalty, penalty_gradient = _compute_penalty(log_modulus)
            spectrum_gradient = self._scales * fft.dctn(misfit_gradient + penalty_gradient, norm="ortho")
            gradient = np.concatenate([spectrum_gradient.ravel(), basis.T @ misfit_gradient.sum(1)])
        return float(misfit) + penalty, gradient


def _compute_penalty(log_modulus: Array) -> tuple[float, Array]:
    """Return the penalty on the steps of `log_modulus`, and its gradient."""
    axial_step = np.diff(log_modulus, axis=0, append=log_modulus[-1:])
    lateral_step = np.diff(log_modulus, axis=1, append=log_modulus[:, -1:])
    step = np.sqrt(axial_step**2 + lateral_step**2 + SMOOTH_STEP**2)
    penalty = PENALTY_WEIGHT * EDGE_STEP * np.log1p(step / EDGE_STEP).sum()
    factor = PENALTY_WEIGHT / (step * (1 + step / EDGE_STEP))
    divergence = np.diff(factor * axial_step, axis=0, prepend=0) + np.diff(factor * lateral_step, axis=1, prepend=0)
    return float(penalty), -divergence


def _create_preconditioner(shape: tuple[int, int]) -> Array:
    """Return the inverse square root of the objective's approximate curvature, for each cosine coefficient.

    Axial strain hardly depends on vertical stripes of modulus. Unscaled, those converge slowly, and remain as shadows
    above and below each inclusion.
    """
    axial_frequency_squared = np.linspace(0, np.pi, shape[0], endpoint=False)[:, None] ** 2
    frequency_squared = axial_frequency_squared + np.linspace(0, np.pi, shape[1], endpoint=False) ** 2
    frequency_squared[0, 0] = 1e12  # the mean is undetermined, and this fixes it
    data_curvature = PRECONDITIONER_DATA_CURVATURE * (axial_frequency_squared / frequency_squared) ** 2
    penalty_curvature = PRECONDITIONER_PENALTY_FACTOR * PENALTY_WEIGHT / SMOOTH_STEP * frequency_squared
    return np.asarray((data_curvature + penalty_curvature + PRECONDITIONER_FLOOR) ** -0.5)
