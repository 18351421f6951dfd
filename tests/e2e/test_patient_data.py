"""Patient identifiers in an upload stay out of the server's replies and its log."""

import httpx

from writers import PATIENT_NAME, SWEEP_FRAMES, create_dicom_region, encode_dicom


def test_patient_tags_reach_neither_replies_nor_the_log(server):
    region = create_dicom_region((0, 143, 0, 127), (0.025, 0.025))
    valid_cine = encode_dicom(SWEEP_FRAMES, SequenceOfUltrasoundRegions=[region])
    # pydicom's exception quotes the invalid value.
    damaged_cine = valid_cine.replace(b"MONOCHROME2", b"Doe^Jane123")
    with httpx.Client(base_url=server.url, timeout=120, trust_env=False) as client:
        for route, output_format in (("angles", "json"), ("angles", "igs.mha"), ("volume", "nrrd")):
            for cine, expected_status in ((valid_cine, 200), (damaged_cine, 415)):
                response = client.post(
                    f"/v1/{route}", files={"sweep": ("cine.dcm", cine)}, data={"format": output_format}
                )
                assert response.status_code == expected_status
                assert b"Doe^" not in response.content
        client.post("/v1/angles", files={"sweep": (f"{PATIENT_NAME}.dcm", b"")}, headers={"X-Request-Id": PATIENT_NAME})
    log_text = server.log_path.read_text()
    assert "Doe" not in log_text
    assert "decode failed" in log_text
    assert "dicom_pixels.py:" in log_text
