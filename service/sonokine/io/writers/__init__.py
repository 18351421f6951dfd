"""Encoders of results. `strain`, `trajectory` and `volume` take a result's data; the other modules are containers.

The HTTP client imports this package, so SciPy and NiBabel are imported inside the functions that use them.
"""
