"""Measure the hip job on simulated hips that training never saw: `python benchmarks/hip.py`.

It prints errors and interval coverage for stills and for sweeps, and the repeatability of sweeps of one hip.
"""

import argparse
from collections import defaultdict

import numpy as np

import inputs  # noqa: F401

import sonokine
from sonokine_training.demo_data import simulate_hip_fan
from sonokine_training.simulation.hip_examination import simulate_hip_still, simulate_hip_sweep, simulate_other_still

TEST_SEED = 2**32 + 100  # training uses seeds below 2**32, and the intervals were calibrated on 2**32 + 1
FRAME_COUNT = 64
CALIBRATION_EXTENT_DEG = 20
CALIBRATION_STEP_COUNT = 40
METRICS_2D = ("alpha_deg", "beta_deg", "coverage_pct")
METRICS_3D = {"alpha_3d_deg": "alpha_deg", "coverage_3d_pct": "coverage_pct"}  # the name of each in the truth


def compare_metric(result, key, expected):
    """Return the error, whether the interval covers `expected`, and its half-width; NaN if there is no value."""
    if getattr(result, key) is None:
        return np.nan, np.nan, np.nan
    name, unit = key.rsplit("_", 1)
    low, high = getattr(result, f"{name}_interval_{unit}")
    return getattr(result, key) - expected, low <= expected <= high, (high - low) / 2


def print_comparisons(title, comparisons):
    """Print a row for each key's results of `compare_metric`."""
    print(f"\n| {title} | Measured | Mean error | Bias | In the interval | Half-width |\n|---|---|---|---|---|---|")
    for key, rows in comparisons.items():
        errors, is_covered, half_widths = np.array([row for row in rows if not np.isnan(row[0])]).T
        print(
            f"| {key} | {len(errors)} of {len(rows)} | {np.abs(errors).mean():.1f} | {errors.mean():+.1f} "
            f"| {100 * is_covered.mean():.0f} % | {np.median(half_widths):.1f} |"
        )


def measure_stills(seed, count):
    """Print the accuracy of the 2D metrics, of the checklist, and of the rejection of other anatomy."""
    comparisons = {True: defaultdict(list), False: defaultdict(list)}
    verdicts = []
    for index in range(count):
        still = simulate_hip_still(seed, index)
        result = sonokine.hip(still.image, image=False)
        truth = still.section.measure_metrics()
        verdicts.append(result.standard_plane == still.section.is_standard)
        for key in METRICS_2D:
            if np.isfinite(expected := getattr(truth, key)):
                comparisons[still.section.is_standard][key].append(compare_metric(result, key, expected))
    print_comparisons("Stills of a standard plane", comparisons[True])
    print_comparisons("Other stills", comparisons[False])
    print(f"\nThe checklist agrees with the truth for {100 * np.mean(verdicts):.0f} % of {count} stills.")
    other_stills = (simulate_other_still(seed, index) for index in range(count // 3))
    found_count = sum(sonokine.hip(image, image=False).hip_found for image in other_stills)
    print(f"A hip is found in {found_count} of {count // 3} stills of other anatomy.")


def calibrate_probe(scanner, subject):
    """Return the profile from one fan of known extent over another subject."""
    steps_deg = np.full(CALIBRATION_STEP_COUNT, CALIBRATION_EXTENT_DEG / CALIBRATION_STEP_COUNT)
    frames = simulate_hip_fan(subject, steps_deg, scanner).frames
    return sonokine.calibrate(frames, pixel_mm=scanner.pixel_mm, extent_deg=CALIBRATION_EXTENT_DEG)


def pool_standard_deviations(values):
    """Return the RMS over hips of the SD over placements, of `values`, shape (hip, placement), where None is absent."""
    rows = np.array(values, float)
    return np.sqrt(np.nanvar(rows[np.isfinite(rows).sum(axis=1) > 1], axis=1, ddof=1).mean())


def measure_sweeps(seed, hip_count, placement_count):
    """Print the accuracy with calibrated and with true poses, and the repeatability with calibrated ones."""
    comparisons = {"calibrated": defaultdict(list), "true": defaultdict(list)}
    plane_errors_mm = []
    alphas_deg = defaultdict(list)
    for index in range(hip_count):
        hips = [simulate_hip_sweep(seed, index, placement, FRAME_COUNT) for placement in range(placement_count)]
        options = {"pixel_mm": hips[0].sweep.scanner.pixel_mm, "frame_axis": 0, "image": False}
        try:
            profile = calibrate_probe(hips[0].sweep.scanner, seed + index)
            results = [sonokine.hip(hip.sweep.frames, profile=profile, **options) for hip in hips]
        except sonokine.SonokineError as error:
            print(f"\nHip {index} is left out, because the service refused a sweep: {error}")
            continue
        for hip, result in zip(hips, results, strict=True):
            tracked_result = sonokine.hip(hip.sweep.frames, poses=hip.sweep.poses, **options)
            for key in METRICS_2D:
                comparisons["calibrated"][key].append(compare_metric(result, key, getattr(hip.metrics, key)))
            for key, name in METRICS_3D.items():
                expected = getattr(hip.metrics_3d, name)
                comparisons["calibrated"][key].append(compare_metric(result, key, expected))
                comparisons["true"][key].append(compare_metric(tracked_result, key, expected))
            if result.hip_found:
                plane_errors_mm.append(abs(hip.sections[result.standard_frame].plane_offset_mm))
            placed_frame = hip.sweep.frames[hip.sweep.motion.reference_index]
            alphas_deg["alpha in the frame at which the probe was aimed"].append(sonokine.hip(placed_frame).alpha_deg)
            alphas_deg["alpha in the chosen frame"].append(result.alpha_deg)
            alphas_deg["alpha3D"].append(result.alpha_3d_deg)
    for source, rows in comparisons.items():
        print_comparisons(f"Sweeps with {source} poses", rows)
    within_pct = 100 * np.mean(np.less_equal(plane_errors_mm, 1.5))
    print(f"\nThe chosen frame is {np.mean(plane_errors_mm):.2f} mm from the standard plane on average, ", end="")
    print(f"and within 1.5 mm in {within_pct:.0f} % of {len(plane_errors_mm)} sweeps.")
    for name, values in alphas_deg.items():
        sd_deg = pool_standard_deviations(np.reshape(values, (-1, placement_count)))
        print(f"SD over placements of {name}: {sd_deg:.2f}°")


def main():
    """Run both measurements."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=TEST_SEED)
    parser.add_argument("--stills", type=int, default=300)
    parser.add_argument("--hips", type=int, default=90)
    parser.add_argument("--placements", type=int, default=3)
    arguments = parser.parse_args()
    measure_stills(arguments.seed, arguments.stills)
    measure_sweeps(arguments.seed, arguments.hips, arguments.placements)


if __name__ == "__main__":
    main()
