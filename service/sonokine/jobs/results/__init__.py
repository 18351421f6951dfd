"""The result classes of the Python API: a pipeline's data, with `encode`, `decode`, `save` and `plot`.

The HTTP client returns these too, so importing or decoding one must load no OpenCV, SciPy, ONNX Runtime or
Matplotlib. That is why each `plot` imports its drawing function.
"""
