"""Start-up settings for the command line and the server's workers. A program that imports sonokine keeps its own."""

import atexit
import gc
import importlib.util
import os
import sys

# SciPy imports every submodule of NumPy. These are large, no job uses them, and the first imports pytest if it can.
UNUSED_NUMPY_MODULES = ("testing", "f2py")
GC_THRESHOLD = 100_000  # allocations between collections; imports make many objects and little garbage


def accelerate_imports() -> None:
    """Import NumPy, such that it and the libraries on top of it load quickly. Do nothing if it is already loaded."""
    if "numpy" in sys.modules:
        return
    # Jobs use one BLAS thread, and each copy of OpenBLAS would start a thread for every core, which spins.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)  # the collections at exit then skip every module
    import numpy

    for name in UNUSED_NUMPY_MODULES:
        spec = importlib.util.find_spec(f"numpy.{name}")
        if spec and spec.loader:
            spec.loader = importlib.util.LazyLoader(spec.loader)
            module = importlib.util.module_from_spec(spec)
            sys.modules[spec.name] = module
            spec.loader.exec_module(module)
            setattr(numpy, name, module)
