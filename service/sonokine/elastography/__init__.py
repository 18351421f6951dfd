"""Strain elastography: displacement and strain maps from beamformed RF or IQ frames.

The stages, in order:

1. `validation` and `preprocessing` turn stored frames into standardized, depth-first RF.
2. `demodulation` resamples it to complex baseband on a grid that is independent of the scanner.
3. `estimation` runs the model through its entry in `estimators`, which returns a `motion.Motion`.
4. `maps` interpolates the motion to the frame's samples and lines.

`pipeline` (one pair) and `sequence` (a cine) are the entry points.
"""
