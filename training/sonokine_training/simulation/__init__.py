"""Seeded simulators of RF pairs and B-mode sweeps, with their true motion.

RF: `phantom` and `deformation` make a `scene`; `rf_imaging` images it with an `rf_probe`; `rf_artifacts` degrades it.
The entry points are in `rf_pair`.

B-mode: a `scanner` follows a `probe_motion` over the `anatomy` of a `patient`; `rendering` combines `echoes`,
`speckle` and `postprocessing` into frames. The entry points are in `sweep`, and in `scenarios` for random
probes. `hip_examination` gives stills and fans of a `hip`, whose `hip_shape` is measured by `hip_truth`.

A seed identifies a sample only while the order of random draws is unchanged. That includes the order of keyword
arguments that draw, and draws whose result is discarded.
"""
