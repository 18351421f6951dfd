"""Strain maps as files."""

import io
from typing import Any

import numpy as np

from sonokine.core.results import StrainMaps
from sonokine.io.writers.base import Chunks
from sonokine.io.writers.json_writer import encode_json, write_json
from sonokine.io.writers.mat import write_mat
from sonokine.io.writers.npy import write_npz
from sonokine.io.writers.nrrd import write_nrrd


def write_strain_npz(strain: StrainMaps) -> Chunks:
    """Encode each map as an array, and `summary` as JSON text."""
    summary_text = encode_json(strain.summary).decode()
    return write_npz({**strain.maps, "summary": np.array(summary_text)})


def write_strain_mat(strain: StrainMaps) -> Chunks:
    """Encode each map as a variable, and `summary` as JSON text."""
    summary_text = encode_json(strain.summary).decode()
    return write_mat({"summary": summary_text, **strain.maps})


def write_strain_json(strain: StrainMaps) -> Chunks:
    """Encode each map as nested lists, and `summary` as an object."""
    return write_json({**strain.maps, "summary": strain.summary})


def write_curves_csv(track: StrainMaps) -> Chunks:
    """Encode the curves of a tracked cine, with one row for each region and frame."""
    tables = []
    for region_index, curves in enumerate(track.summary["curves"]):
        columns: dict[str, Any] = {"region": region_index, "frame": track.summary["frames"]}
        if "time_s" in track.maps:
            columns["time_s"] = track.maps["time_s"]
        columns |= {name: values for name, values in curves.items() if name != "region"}
        tables.append(np.column_stack(np.broadcast_arrays(*columns.values())))
    file = io.BytesIO()
    np.savetxt(file, np.concatenate(tables), fmt="%.7g", delimiter=",", header=",".join(columns), comments="")
    return [file.getvalue()]


def write_strain_nrrd(strain: StrainMaps) -> Chunks:
    """Encode the maps as one array, with the axes lateral, depth and map. The key `maps` lists their names."""
    images = {name: values for name, values in strain.maps.items() if values.ndim == 2}
    fields: dict[str, list[str] | list[float]] = {
        "kinds": ["domain", "domain", "list"],
        "labels": ["lateral", "depth", "map"],
    }
    if "depth_mm" in strain.maps:
        line_axis, line_unit = ("angle_deg", "deg") if "angle_deg" in strain.maps else ("lateral_mm", "mm")
        axes = [strain.maps[line_axis], strain.maps["depth_mm"]]
        fields["spacings"] = [*((axis[-1] - axis[0]) / (len(axis) - 1) for axis in axes), np.nan]
        fields["units"] = [line_unit, "mm", ""]
        if any(axis[0] for axis in axes):
            fields["axis mins"] = [*(axis[0] for axis in axes), np.nan]
    return write_nrrd(np.stack(list(images.values())), fields, {"maps": list(images), "summary": strain.summary})
