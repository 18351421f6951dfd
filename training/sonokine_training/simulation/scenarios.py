"""Random probes, each with a calibration sweep and a sweep to estimate, by the kind of examination."""

from dataclasses import dataclass, replace
from enum import StrEnum, auto

import numpy as np

from sonokine_training.simulation.anatomy import Abdomen, FluidFilledAbdomen, SchematicHip, SoftTissue
from sonokine_training.simulation.body import Body
from sonokine_training.simulation.echoes import sample_fine_textures
from sonokine_training.simulation.hip import InfantHip
from sonokine_training.simulation.limb import Limb
from sonokine_training.simulation.limb_motion import LimbSweepType, sample_limb_motion
from sonokine_training.simulation.patient import sample_patient
from sonokine_training.simulation.probe_motion import (
    MOTOR_AXIS_HEIGHT_RANGE_MM,
    ProbeMotion,
    SweepType,
    sample_probe_motion,
)
from sonokine_training.simulation.sampling import Rng, sample_bernoulli, sample_log_uniform
from sonokine_training.simulation.scanner import Scanner, sample_scanner, select_probability, suppress_speckle
from sonokine_training.simulation.sweep import SimulatedSweep, render_sweep

FRAME_STRIDE_EXPONENT = 0.7  # a segment is lengthened by this power of the frame stride, to offset skipped frames
MAX_LIMB_FRAME_STRIDE = 1.5  # frames that are not saved cost as much to render as those that are

# The last element of a generator's seed, which keeps random streams independent: after a probe's index,
PROBE_STREAM = 2
SWEEP_LENGTH_STREAM = 3
SCENARIO_STREAM = 6
# and after a tissue seed.
ELONGATION_STREAM = 2
BODY_TYPE_STREAM = 3
LIMB_STREAM = 4
TEXTURE_STREAM = 5

type SweepPair = tuple[SimulatedSweep, SimulatedSweep]


class Scenario(StrEnum):
    """A kind of examination."""

    FAN = auto()  # freehand or motorised fans over hips, abdomens and soft tissue, at any speed
    GENERAL = auto()  # those, and slides
    SCHEMATIC_HIP = auto()  # freehand or motorised fans over a smooth phantom of a hip, mostly with research presets
    MOTOR = auto()  # motorised fans
    FEW_ECHOES = auto()  # fans, often motorised or convex, over fluid and at a low gain
    HIP_FAN = auto()  # fans over hips, with the presets and the fine textures of a limb
    LIMB_FAN = auto()
    LIMB_SLIDE = auto()
    LIMB_RETURN = auto()  # a slide, and a displaced return pass
    LIMB_ROLL = auto()  # rolling round the limb, about an axis below the image


SCENARIO_PROBABILITIES = {
    Scenario.FAN: 0.14,
    Scenario.SCHEMATIC_HIP: 0.12,
    Scenario.GENERAL: 0.06,
    Scenario.MOTOR: 0.07,
    Scenario.FEW_ECHOES: 0.04,
    Scenario.HIP_FAN: 0.07,
    Scenario.LIMB_FAN: 0.07,
    Scenario.LIMB_SLIDE: 0.22,
    Scenario.LIMB_RETURN: 0.03,
    Scenario.LIMB_ROLL: 0.18,
}


@dataclass(frozen=True, slots=True)
class _Examination:
    """What the sweeps of one probe share."""

    rng: Rng
    scanner: Scanner

    def sample_body(self, is_hip: bool, tissue_seed: int, slides: bool = False) -> Body:
        """Return a hip, an abdomen or soft tissue. `tissue_seed` selects the type and its elongation."""
        rng = self.rng
        depth_mm = self.scanner.depth_mm
        if is_hip:
            return InfantHip(rng, depth_mm)
        body_type_rng = np.random.default_rng([tissue_seed, BODY_TYPE_STREAM])
        is_abdomen = self.scanner.is_convex and sample_bernoulli(body_type_rng, 0.75)
        body = Abdomen(rng, depth_mm) if is_abdomen else SoftTissue(rng, depth_mm)
        elongation_rng = np.random.default_rng([tissue_seed, ELONGATION_STREAM])
        is_elongated = sample_bernoulli(elongation_rng, 0.7 if slides else 0.15)
        if is_elongated:
            body.elongation = sample_log_uniform(elongation_rng, 1.3, 4) * rng.uniform(0.8, 1.25)
        return body

    def add_fine_textures(self, body: Body, tissue_seed: int, probability: float) -> Body:
        """Give `body` fine textures, with `probability` for its tissue type, and return it."""
        texture_rng = np.random.default_rng([tissue_seed, TEXTURE_STREAM])
        if sample_bernoulli(texture_rng, probability):
            body.fine_textures = sample_fine_textures(self.rng, texture_rng, self.scanner)
        return body

    def sample_limb(self, tissue_seed: int, is_transverse: bool) -> Body:
        """Return a limb of the tissue type `tissue_seed`."""
        tissue_rng = np.random.default_rng([tissue_seed, LIMB_STREAM])
        limb = Limb(self.rng, self.scanner.depth_mm, tissue_rng, is_transverse)
        return self.add_fine_textures(limb, tissue_seed, probability=0.85)

    def _add_warm_up_frames(self, frame_count: int) -> int:
        return frame_count + self.scanner.looks if self.scanner.rolling_compounding else frame_count

    def _render_sweep(self, body: Body, motion: ProbeMotion, slides: bool, tissue_seed: int) -> SimulatedSweep:
        patient = sample_patient(self.rng, self.scanner, len(motion.steps) + 1, slides, tissue_seed)
        return render_sweep(self.rng, body, self.scanner, motion, patient)

    def sample_sweep(self, body: Body, tissue_seed: int, intent: SweepType) -> SimulatedSweep:
        """Scan `body` with a fan or a slide, whose speed is drawn in beam thicknesses."""
        rng = self.rng
        has_usual_length = intent.steady or sample_bernoulli(rng, 0.87)
        max_segment_length = 44 if intent.steady else 76
        segment_length = int(rng.integers(28, max_segment_length) if has_usual_length else rng.integers(2, 16))
        if intent.whole:
            frame_count = int(rng.integers(55, 135))
        else:
            frame_count = round(segment_length * self.scanner.frame_stride**FRAME_STRIDE_EXPONENT)
        motion = sample_probe_motion(rng, self.scanner, self._add_warm_up_frames(frame_count), intent)
        return self._render_sweep(body, motion, intent.slides, tissue_seed)

    def sample_limb_sweep(self, body: Body, tissue_seed: int, intent: LimbSweepType) -> SimulatedSweep:
        """Scan `body` with a slide or a roll, whose speed is drawn in millimetres."""
        saved_count = (
            self.rng.integers(70, 120) if intent.returns else self.rng.integers(30, 45 if intent.steady else 65)
        )
        frame_count = self._add_warm_up_frames(round(saved_count * self.scanner.frame_stride))
        motion = sample_limb_motion(self.rng, self.scanner, frame_count, intent)
        return self._render_sweep(body, motion, slides=True, tissue_seed=tissue_seed)


def _sample_tissue_seeds(rng: Rng) -> tuple[int, int]:
    """Return the tissue type of the calibration sweep, and that of the other sweep, which is usually the same."""
    tissue_seed = int(rng.integers(2**32))
    return tissue_seed + sample_bernoulli(rng, 0.15), tissue_seed


def _sample_general_sweeps(rng: Rng, fans_only: bool, is_complete: bool) -> SweepPair:
    scanner = sample_scanner(rng, convex=sample_bernoulli(rng, 0.35))
    is_hip = not scanner.is_convex and sample_bernoulli(rng, 0.4 if scanner.clinical else 0.6)
    # Soft tissue is often scanned by sliding, mostly on clinical presets. Hips and abdomens are fanned.
    slide_probability = 0.03 if is_hip else select_probability(scanner, convex=0.12, clinical=0.65, research=0.2)
    slides = not fans_only and sample_bernoulli(rng, slide_probability)
    calibration_motion_differs = not fans_only and sample_bernoulli(rng, 0.15 if slides else 0.04)
    examination = _Examination(rng, scanner)

    def sample_sweep(tissue_seed: int, intent: SweepType) -> SimulatedSweep:
        body = examination.sample_body(is_hip, tissue_seed, intent.slides)
        return examination.sample_sweep(body, tissue_seed, intent)

    calibration_seed, tissue_seed = _sample_tissue_seeds(rng)
    calibration_intent = SweepType(slides=slides != calibration_motion_differs, steady=True, whole=is_complete)
    calibration = sample_sweep(calibration_seed, calibration_intent)
    return calibration, sample_sweep(tissue_seed, SweepType(slides=slides, steady=False, whole=is_complete))


def _sample_motor_pivots(rng: Rng, is_motorized: bool) -> tuple[float | None, float | None]:
    """Return the motor's pivot in the calibration sweep and in the other one, or None where the hand moves it."""
    pivot_mm = -rng.uniform(*MOTOR_AXIS_HEIGHT_RANGE_MM) if is_motorized else None
    return pivot_mm if sample_bernoulli(rng, 0.5) else None, pivot_mm


def _sample_motorized_sweeps(rng: Rng, has_few_echoes: bool) -> SweepPair:
    scanner = sample_scanner(rng, convex=sample_bernoulli(rng, 0.7 if has_few_echoes else 0.25))
    if has_few_echoes:
        scanner = replace(scanner, tissue_grey=rng.uniform(0.2, 0.45))
    is_hip = not scanner.is_convex and sample_bernoulli(rng, 0.7)
    is_motorized = not has_few_echoes or sample_bernoulli(rng, 0.5)
    calibration_pivot_mm, pivot_mm = _sample_motor_pivots(rng, is_motorized)
    examination = _Examination(rng, scanner)

    def sample_sweep(tissue_seed: int, intent: SweepType) -> SimulatedSweep:
        if has_few_echoes:
            body: Body = FluidFilledAbdomen(rng, scanner.depth_mm)
        else:
            body = examination.sample_body(is_hip, tissue_seed)
        body = examination.add_fine_textures(body, tissue_seed, probability=0.3)
        return examination.sample_sweep(body, tissue_seed, intent)

    calibration_seed, tissue_seed = _sample_tissue_seeds(rng)
    intent = SweepType(slides=False, steady=True, whole=sample_bernoulli(rng, 0.6), motor_pivot_mm=calibration_pivot_mm)
    calibration = sample_sweep(calibration_seed, intent)
    is_steady = is_motorized and sample_bernoulli(rng, 0.3)
    return calibration, sample_sweep(tissue_seed, replace(intent, steady=is_steady, motor_pivot_mm=pivot_mm))


def _sample_schematic_hip_sweeps(rng: Rng, is_complete: bool) -> SweepPair:
    examination = _Examination(rng, sample_scanner(rng, convex=False, clinical_probability=0.15))
    calibration_pivot_mm, pivot_mm = _sample_motor_pivots(rng, is_motorized=sample_bernoulli(rng, 0.3))

    def sample_sweep(tissue_seed: int, steady: bool, motor_pivot_mm: float | None) -> SimulatedSweep:
        intent = SweepType(slides=False, steady=steady, whole=is_complete, motor_pivot_mm=motor_pivot_mm)
        return examination.sample_sweep(SchematicHip(rng, examination.scanner.depth_mm), tissue_seed, intent)

    calibration_seed, tissue_seed = _sample_tissue_seeds(rng)
    calibration = sample_sweep(calibration_seed, True, calibration_pivot_mm)
    return calibration, sample_sweep(tissue_seed, sample_bernoulli(rng, 0.3), pivot_mm)


def _sample_musculoskeletal_examination(rng: Rng) -> _Examination:
    scanner = sample_scanner(rng, convex=False, for_limb=True)
    scanner = replace(scanner, frame_stride=min(scanner.frame_stride, MAX_LIMB_FRAME_STRIDE))
    if scanner.clinical and sample_bernoulli(rng, 0.8):
        scanner = suppress_speckle(rng, scanner)
    return _Examination(rng, scanner)


def _sample_hip_sweeps(rng: Rng, is_complete: bool) -> SweepPair:
    examination = _sample_musculoskeletal_examination(rng)

    def sample_sweep(tissue_seed: int, steady: bool) -> SimulatedSweep:
        hip = examination.add_fine_textures(examination.sample_body(True, tissue_seed), tissue_seed, probability=0.7)
        return examination.sample_sweep(hip, tissue_seed, SweepType(slides=False, steady=steady, whole=is_complete))

    calibration_seed, tissue_seed = _sample_tissue_seeds(rng)
    return sample_sweep(calibration_seed, steady=True), sample_sweep(tissue_seed, steady=False)


def _sample_limb_sweeps(rng: Rng, scenario: Scenario, is_complete: bool) -> SweepPair:
    examination = _sample_musculoskeletal_examination(rng)
    calibration_seed, tissue_seed = _sample_tissue_seeds(rng)
    rolls = scenario is Scenario.LIMB_ROLL
    is_transverse = sample_bernoulli(rng, 0.3 if rolls else 0.65)
    calibration_view_differs = sample_bernoulli(rng, 0.4 if rolls else 0.1)
    calibration_limb = examination.sample_limb(calibration_seed, is_transverse != calibration_view_differs)
    limb = examination.sample_limb(tissue_seed, is_transverse)

    fan_intent = SweepType(slides=False, steady=False, whole=is_complete)
    calibration_fans = sample_bernoulli(rng, 0.8 if scenario is Scenario.LIMB_FAN else 0.05)
    if calibration_fans:
        calibration = examination.sample_sweep(calibration_limb, calibration_seed, replace(fan_intent, steady=True))
    else:
        calibration = examination.sample_limb_sweep(calibration_limb, calibration_seed, LimbSweepType(steady=True))
    if scenario is Scenario.LIMB_FAN:
        return calibration, examination.sample_sweep(limb, tissue_seed, fan_intent)
    intent = LimbSweepType(rolls=rolls, returns=scenario is Scenario.LIMB_RETURN)
    return calibration, examination.sample_limb_sweep(limb, tissue_seed, intent)


def sample_scenario(seed: int, index: int) -> Scenario:
    """Return the scenario of probe number `index` in the mixture that training uses."""
    rng = np.random.default_rng([seed, index, SCENARIO_STREAM])
    return Scenario(rng.choice(list(SCENARIO_PROBABILITIES), p=list(SCENARIO_PROBABILITIES.values())))


def sample_probe_sweeps(seed: int, index: int, scenario: Scenario = Scenario.GENERAL) -> SweepPair:
    """Return two sweeps by probe number `index` of the infinite random series that `seed` identifies.

    Args:
        seed: Identifies the series.
        index: The probe's index in it.
        scenario: The kind of examination.

    Returns:
        A steady calibration sweep, and an unconstrained sweep of another body, usually of the same tissue type.
    """
    rng = np.random.default_rng([seed, index, PROBE_STREAM])
    is_complete = sample_bernoulli(np.random.default_rng([seed, index, SWEEP_LENGTH_STREAM]), 0.33)
    match scenario:
        case Scenario.FAN | Scenario.GENERAL:
            return _sample_general_sweeps(rng, scenario is Scenario.FAN, is_complete)
        case Scenario.MOTOR | Scenario.FEW_ECHOES:
            return _sample_motorized_sweeps(rng, scenario is Scenario.FEW_ECHOES)
        case Scenario.SCHEMATIC_HIP:
            return _sample_schematic_hip_sweeps(rng, is_complete)
        case Scenario.HIP_FAN:
            return _sample_hip_sweeps(rng, is_complete)
        case _:
            return _sample_limb_sweeps(rng, scenario, is_complete)
