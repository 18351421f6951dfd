"""Channel indices of the arrays that the service and the training package share."""

# `Motion.fields`, the default network's "fields" output, and the ground truth in training.
AXIAL_DISPLACEMENT = 0
LATERAL_DISPLACEMENT = 1
AXIAL_STRAIN = 2
LATERAL_STRAIN = 3
FIELD_COUNT = 4
DISPLACEMENTS = slice(AXIAL_DISPLACEMENT, LATERAL_DISPLACEMENT + 1)
STRAINS = slice(AXIAL_STRAIN, LATERAL_STRAIN + 1)

# A complex baseband image, as `BandSpectrum.to_baseband` returns it.
REAL = 0
IMAGINARY = 1

# MPWC-Net++'s input, as `compute_rf_channels` returns it.
RF = 0
ENVELOPE = 1
QUADRATURE = 2
