"""The HTTP interface, as a client program sees it."""

import io
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sonokine
from sonokine.core.formats import MEDIA_TYPES
from sonokine.jobs.specs import JOBS
from support import EXAMPLE_DIRECTORY, encode_npy, read_example_pair

PAIR_FILES = read_example_pair()
SWEEP_FILES = {"sweep": ("sweep.npz", (EXAMPLE_DIRECTORY / "sweep.npz").read_bytes())}
DEFAULT_MAPS = {
    "axial_displacement_samples",
    "lateral_displacement_lines",
    "axial_strain",
    "lateral_strain",
    "confidence",
}


def get_map_names(response):
    return set(np.load(io.BytesIO(response.content)).files) - {"summary"}


def parse_problem(response, expected_status):
    assert (response.status_code, response.headers["content-type"]) == (expected_status, "application/problem+json")
    assert response.json()["status"] == expected_status
    return response.json()


def test_strain_needs_no_field_but_the_frames(http_client):
    response = http_client.post("/v1/strain", files=PAIR_FILES)
    assert get_map_names(response) == DEFAULT_MAPS
    summary = json.loads(np.load(io.BytesIO(response.content))["summary"].item())
    assert summary["mean_axial_strain"] == pytest.approx(-0.015, rel=0.05)
    assert summary["warnings"] == summary["warning_codes"] == []
    card = next(model for model in http_client.get("/v1/models").json()["models"] if model["job"] == "strain")
    assert card["default"]
    assert summary["model"] == {key: card[key] for key in ("name", "sha256", "device")}


@pytest.mark.parametrize(
    ("fields", "expected_names"),
    [
        (
            {"sampling_mhz": 30, "pitch_mm": 0.2, "variable": ""},
            DEFAULT_MAPS | {"shear_strain", "depth_mm", "lateral_mm"},
        ),
        ({"maps": "axial_strain, confidence"}, {"axial_strain", "confidence"}),
        ({"maps": ["axial_strain", "confidence"]}, {"axial_strain", "confidence"}),
        (
            {"maps": "axial_displacement_samples", "backward": "true"},
            {"axial_displacement_samples", "backward_axial_displacement_samples"},
        ),
    ],
)
def test_fields_select_the_maps(http_client, fields, expected_names):
    assert get_map_names(http_client.post("/v1/strain", files=PAIR_FILES, data=fields)) == expected_names


def test_windows_give_contrast_metrics(http_client):
    fields = {"target": "440,580,52,76", "background": "440,580,4,24", "format": "json", "maps": "confidence"}
    summary = http_client.post("/v1/strain", files=PAIR_FILES, data=fields).json()["summary"]
    assert summary["cnr"] > 10
    assert 0.3 < summary["strain_ratio"] < 0.55

    response = http_client.post("/v1/strain", files=PAIR_FILES, data=fields | {"target": "0,9,0,999"})
    problem = parse_problem(response, 422)
    assert (problem["code"], problem["field"]) == ("window_out_of_range", "target")
    assert "within 1024 by 128" in problem["detail"]


@pytest.mark.parametrize(
    ("accept_header", "expected_format"),
    [
        ("image/png", "png"),
        ("application/json", "json"),
        ("application/json, text/plain, */*", "npz"),
        ("text/html", "npz"),
    ],
)
def test_accept_header_selects_the_format(http_client, accept_header, expected_format):
    response = http_client.post("/v1/strain", files=PAIR_FILES, headers={"Accept": accept_header})
    assert response.headers["content-type"] == MEDIA_TYPES[expected_format]


@pytest.mark.parametrize(
    ("job_name", "output_format"), [(name, format_) for name in ("angles", "volume") for format_ in JOBS[name].formats]
)
def test_sweep_reply_equals_the_saved_result(http_client, tmp_path, job_name, output_format):
    fields = {"format": output_format, "frame_range": "0,11"}
    response = http_client.post(JOBS[job_name].route, files=SWEEP_FILES, data=fields)
    output_path = tmp_path / f"result.{output_format}"
    getattr(sonokine, job_name)(EXAMPLE_DIRECTORY / "sweep.npz", frame_range=(0, 11)).save(output_path)
    assert response.headers["content-type"].startswith(MEDIA_TYPES[output_format])
    assert int(response.headers["content-length"]) == len(response.content)
    assert response.content == output_path.read_bytes()


def test_angles_reply_has_the_documented_keys(http_client):
    body = http_client.post("/v1/angles", files=SWEEP_FILES).json()
    expected_shapes = {
        "step_deg": (63,),
        "angle_deg": (64,),
        "travel_mm": (64,),
        "poses": (64, 4, 4),
        "confidence": (63,),
    }
    assert {name: np.shape(body[name]) for name in expected_shapes} == expected_shapes
    np.testing.assert_allclose(np.diff(body["angle_deg"]), body["step_deg"])
    assert len(body["warning_codes"]) == len(body["warnings"]) == 1
    assert "time_s" not in body


def replace_post(name, content):
    return {"files": PAIR_FILES | {"post": (name, content)}}


def add_fields(**fields):
    return {"files": PAIR_FILES, "data": fields}


@pytest.mark.parametrize(
    ("request_arguments", "expected_status", "expected_field", "expected_text"),
    [
        ({"files": {"pre": PAIR_FILES["pre"]}}, 422, None, "pre and post"),
        ({"data": {"pre": "pre.npy"}}, 422, "pre", "-F pre=@NAME"),
        ({"json": {"pre": [1]}}, 422, "pre", "multipart"),
        ({"files": PAIR_FILES | SWEEP_FILES}, 422, "sweep", "not a file that this route takes"),
        (add_fields(pich_mm="0.2"), 422, "pich_mm", "pich_mm: There is no such field"),
        (add_fields(sampling_mhz="40e6"), 422, "sampling_mhz", "less than or equal to 2000"),
        (add_fields(pitch_mm="nan"), 422, "pitch_mm", "finite"),
        (add_fields(pitch_mm="x", sampling_mhz="x"), 422, None, "pitch_mm"),
        (add_fields(model="angles"), 422, "model", "Choose from: strain"),
        (add_fields(format="xlsx"), 422, "format", "npz, mat"),
        (replace_post("b.mat", b""), 415, "post", "b.mat is empty"),
        (replace_post("C:\\scans\\b.mat", b"hello"), 415, "post", "b.mat is not in"),
        (replace_post("b.npy", encode_npy(np.zeros((1024, 128)))), 422, None, "b.npy is all zeros"),
        ({"content": b"x", "headers": {"Content-Type": "multipart/form-data"}}, 400, None, "boundary"),
    ],
)
def test_problem_names_the_cause_and_the_field(
    http_client, request_arguments, expected_status, expected_field, expected_text
):
    problem = parse_problem(http_client.post("/v1/strain", **request_arguments), expected_status)
    assert expected_text in problem["detail"]
    assert problem.get("field") == expected_field
    assert problem["code"].isidentifier()


def test_routing_errors_are_problem_documents(http_client):
    assert parse_problem(http_client.get("/v1/nothing"), 404)["code"] == "not_found"
    assert parse_problem(http_client.get("/v1/strain"), 405)["code"] == "method_not_allowed"


FIELD_VALUES = st.sampled_from(
    ["0", "1", "-1", "2", "0,1", "1,0", "0,0", "5,900", "1e9", "0.01", "0,2,0,2", "0,99,0,99", "true", "x", "٣", "left"]
)


@given(st.data(), st.sampled_from(list(JOBS.values())))
def test_no_field_value_causes_a_server_error(http_client, data, job):
    fields = data.draw(st.dictionaries(st.sampled_from(list(job.options.model_fields)), FIELD_VALUES, max_size=3))
    files = (
        SWEEP_FILES
        if "sweep" in job.inputs
        else {"frames": ("press.npz", (EXAMPLE_DIRECTORY / "press.npz").read_bytes())}
    )
    assert http_client.post(job.route, files=files, data=fields).status_code in (200, 413, 415, 422)


def test_keyless_server_checks_host_and_origin_except_for_probes(http_client):
    foreign_host = {"Host": "other.example"}
    assert parse_problem(http_client.get("/v1/models", headers=foreign_host), 403)["code"] == "host_not_allowed"
    assert http_client.get("/health/ready", headers=foreign_host).status_code == 200
    assert http_client.get("/metrics", headers={"Host": "192.0.2.7:8000"}).status_code == 200
    response = http_client.post("/v1/strain", files=PAIR_FILES, headers={"Origin": "https://other.example"})
    assert parse_problem(response, 403)["code"] == "origin_not_allowed"


MULTIPART_BODY = (
    b'--b\r\nContent-Disposition: form-data; name="pre"; filename="a"\r\n\r\nabc\r\n'
    b'--b\r\nContent-Disposition: form-data; name="pitch_mm"\r\n\r\n1\r\n--b--\r\n'
)


@settings(max_examples=100)
@given(st.integers(0, len(MULTIPART_BODY)), st.integers(0, 40), st.binary(max_size=3))
def test_no_damaged_form_causes_a_server_error(http_client, offset, removed_count, inserted_bytes):
    body = MULTIPART_BODY[:offset] + inserted_bytes + MULTIPART_BODY[offset + removed_count :]
    response = http_client.post("/v1/strain", content=body, headers={"Content-Type": "multipart/form-data; boundary=b"})
    assert response.status_code in (400, 415, 422)


def test_metrics_time_each_stage(http_client):
    http_client.post("/v1/strain", files=PAIR_FILES)
    text = http_client.get("/metrics").text
    for stage in ("queue", "decode", "check", "prepare", "infer", "derive", "encode"):
        assert f'sonokine_stage_seconds_count{{route="/v1/strain",stage="{stage}"}}' in text
    assert "sonokine_queue_depth 0.0" in text


def test_openapi_describes_every_field_and_needs_no_cdn(http_client):
    paths = http_client.get("/openapi.json").json()["paths"]
    for job in JOBS.values():
        fields = paths[job.route]["post"]["requestBody"]["content"]["multipart/form-data"]["schema"]["properties"]
        assert set(fields) == {*job.inputs, *job.options.model_fields, "format"}
        assert all(field["description"] for field in fields.values())
    assert "http" not in http_client.get("/docs").text
