"""Probe motion and volumes from freehand B-mode sweeps.

`pipeline` and `volume` are the entry points. A sweep is cropped to its ultrasound region (`preprocessing`), an
estimator measures the probe's step between frames (`estimators`), and the posed frames are resampled onto a voxel
grid (`compounding`).
"""
