"""A substitute for CuPy that computes with NumPy and SciPy, and fails where host and device arrays are confused."""

import sys
from functools import partial, wraps
from types import SimpleNamespace

import numpy as np
from scipy import fft, ndimage

# The NumPy functions that are known to accept CuPy 14's arrays. Check CuPy's reference before adding one.
DISPATCHED_FUNCTIONS = {
    *(
        "array_split",
        "clip",
        "concatenate",
        "dstack",
        "einsum",
        "hstack",
        "pad",
        "sliding_window_view",
    ),
    *("stack", "take_along_axis"),
}
CREATION_FUNCTIONS = ("arange", "ascontiguousarray", "full", "zeros")


def unwrap_argument(value):
    if isinstance(value, np.ndarray):
        raise TypeError("A host array was combined with a device array.")
    if isinstance(value, list | tuple):
        return type(value)(map(unwrap_argument, value))
    return value.host_values if isinstance(value, DeviceArray) else value


def wrap_result(value):
    if isinstance(value, list | tuple):
        return type(value)(map(wrap_result, value))
    return DeviceArray(value) if isinstance(value, np.ndarray | np.generic) else value


def call_on_device(function, *args, **kwargs):
    keywords = {name: unwrap_argument(value) for name, value in kwargs.items()}
    return wrap_result(function(*unwrap_argument(args), **keywords))


class DeviceArray(np.lib.mixins.NDArrayOperatorsMixin):
    """Overrides NumPy's functions as CuPy's array does. It cannot be converted implicitly, which would synchronise."""

    def __init__(self, host_values):
        self.host_values = np.asarray(host_values)

    def __array__(self, *args, **kwargs):
        raise TypeError("A device array was converted implicitly.")

    __bool__ = __float__ = __index__ = __array__

    def __array_ufunc__(self, ufunc, method, *args, **kwargs):
        return call_on_device(getattr(ufunc, method), *args, **kwargs)

    def __array_function__(self, function, types, args, kwargs):
        return (
            call_on_device(function, *args, **kwargs) if function.__name__ in DISPATCHED_FUNCTIONS else NotImplemented
        )

    def __getattr__(self, name):
        if name.startswith("__array"):
            raise AttributeError(name)
        attribute = getattr(self.host_values, name)
        return partial(call_on_device, attribute) if callable(attribute) else wrap_result(attribute)

    def __len__(self):
        return len(self.host_values)

    def __getitem__(self, index):
        return wrap_result(self.host_values[unwrap_argument(index)])

    def __setitem__(self, index, values):
        self.host_values[unwrap_argument(index)] = unwrap_argument(values)


def wrap_functions(module, names):
    return {name: wraps(getattr(module, name))(partial(call_on_device, getattr(module, name))) for name in names}


def install_mock_cupy(monkeypatch):
    """Make `cupy` and its SciPy modules importable for one test."""
    stream = SimpleNamespace(synchronize=lambda: None)
    modules = {
        "cupy": {
            **wrap_functions(np, CREATION_FUNCTIONS),
            "asarray": lambda values: values if isinstance(values, DeviceArray) else DeviceArray(values.copy()),
            "asnumpy": lambda values: values.host_values.copy(),
            "cuda": SimpleNamespace(get_current_stream=lambda: stream),
        },
        "cupyx.scipy.fft": wrap_functions(fft, ("dct", "fft", "idct", "ifft", "irfft", "rfft", "rfft2")),
        "cupyx.scipy.ndimage": wrap_functions(ndimage, ("gaussian_filter", "map_coordinates", "uniform_filter")),
    }
    for name, attributes in modules.items():
        monkeypatch.setitem(sys.modules, name, SimpleNamespace(__spec__=None, **attributes))
