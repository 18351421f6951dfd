import dataclasses
import json
import pickle
import subprocess
import sys

import numpy as np
import pytest

from results_support import (
    PROFILE_PATH,
    WARNING,
    create_angles_result,
    create_profile_result,
    create_strain_result,
    create_volume_result,
    encode_to_bytes,
)
from sonokine.core.results import Trajectory
from sonokine.jobs.results.angles import AnglesResult
from sonokine.jobs.results.profile import ProfileResult
from sonokine.jobs.results.strain import StrainResult
from sonokine.jobs.results.volume import VolumeResult
from support import expect_error

RESULT_FACTORIES = [create_strain_result, create_angles_result, create_volume_result, create_profile_result]
DECODE_SCRIPT = """
import pathlib, sys
import sonokine.io.writers.npy
from sonokine.jobs.results.angles import AnglesResult
from sonokine.jobs.results.profile import ProfileResult
from sonokine.jobs.results.strain import StrainResult
from sonokine.jobs.results.volume import VolumeResult

for result_type in (AnglesResult, ProfileResult, StrainResult, VolumeResult):
    result_type.decode(pathlib.Path(result_type.__name__).read_bytes())
print(*sys.modules)
"""


@pytest.mark.parametrize("create_result", RESULT_FACTORIES)
def test_every_format_has_a_writer(create_result):
    result = create_result()
    assert tuple(result.writers) == result.formats


@pytest.mark.parametrize("create_result", RESULT_FACTORIES)
def test_save_selects_the_format_by_extension_in_any_case(tmp_path, create_result):
    result = create_result()
    path = tmp_path / f"result.{result.formats[0].upper()}"
    result.save(path)
    assert path.read_bytes() == encode_to_bytes(result)


@pytest.mark.parametrize("create_result", RESULT_FACTORIES)
def test_unknown_format_is_refused_and_writes_nothing(tmp_path, create_result):
    with expect_error("unsupported_output_format", field="format"):
        create_result().encode("xlsx")
    with expect_error("unsupported_output_format"):
        create_result().save(tmp_path / "result.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("create_result", RESULT_FACTORIES)
def test_result_survives_pickling(create_result):
    result = create_result()
    assert encode_to_bytes(pickle.loads(pickle.dumps(result))) == encode_to_bytes(result)


@pytest.mark.parametrize("create_result", [create_strain_result, create_angles_result, create_volume_result])
def test_decoded_result_has_its_warnings_and_their_codes(create_result):
    result = create_result()
    decoded = type(result).decode(encode_to_bytes(result))
    assert decoded.warnings == [WARNING]
    assert decoded.warning_codes == ["example_warning"]
    assert repr(decoded) == repr(result)


def test_decoded_strain_has_each_map_as_an_attribute():
    result = create_strain_result()
    decoded = StrainResult.decode(encode_to_bytes(result))
    assert decoded.summary == result.summary
    assert list(decoded.maps) == list(result.maps)
    for name, values in result.maps.items():
        np.testing.assert_array_equal(getattr(decoded, name), values, strict=True)
    assert not hasattr(decoded, "shear_strain")


@pytest.mark.parametrize("time_s", [None, np.array([0, 0.1, 0.2, 0.4])])
def test_decoded_angles_have_the_same_values_and_types(time_s):
    result = create_angles_result(time_s=time_s)
    decoded = AnglesResult.decode(encode_to_bytes(result))
    for field in dataclasses.fields(Trajectory):
        expected = getattr(result, field.name)
        assert type(getattr(decoded, field.name)) is type(expected)
        np.testing.assert_array_equal(getattr(decoded, field.name), expected)


def test_decoded_angles_cannot_be_saved_as_a_sequence(tmp_path):
    decoded = AnglesResult.decode(encode_to_bytes(create_angles_result()))
    with expect_error("frames_unavailable"):
        decoded.save(tmp_path / "sweep.igs.mha")
    assert not list(tmp_path.iterdir())


def test_decoded_volume_has_the_same_writable_voxels_and_position():
    result = create_volume_result()
    decoded = VolumeResult.decode(encode_to_bytes(result))
    np.testing.assert_array_equal(decoded.values, result.values, strict=True)
    assert decoded.values.flags.writeable
    assert decoded.voxel_mm == result.voxel_mm
    np.testing.assert_array_equal(decoded.origin_mm, result.origin_mm)
    np.testing.assert_allclose(decoded.axes, result.axes, atol=1e-15)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_profile_is_decoded_from_any_unicode_encoding(encoding):
    profile = create_profile_result()
    assert ProfileResult.decode(encode_to_bytes(profile).decode().encode(encoding)) == profile


@pytest.mark.parametrize("data", [b"", b"[]", b'{"format": 1}', b"\x89PNG\xff\xfe\xfd"])
def test_other_files_are_refused_as_a_profile(data):
    with expect_error("invalid_profile", field="profile", status=422):
        ProfileResult.decode(data)


def test_newer_profile_format_is_refused_with_its_own_code():
    values = json.loads(PROFILE_PATH.read_bytes()) | {"format": 99}
    with expect_error("unsupported_profile_format", field="profile"):
        ProfileResult.decode(json.dumps(values).encode())


def test_importing_and_decoding_results_loads_no_heavy_library(tmp_path):
    for create_result in RESULT_FACTORIES:
        result = create_result()
        (tmp_path / type(result).__name__).write_bytes(encode_to_bytes(result))
    modules = subprocess.check_output([sys.executable, "-c", DECODE_SCRIPT], cwd=tmp_path, text=True).split()
    assert "sonokine.jobs.results.volume" in modules
    assert not {"cv2", "scipy", "onnxruntime", "matplotlib", "sonokine.jobs.specs"} & set(modules)
