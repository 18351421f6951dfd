"""What a server with no API key accepts."""

import pytest
from starlette.datastructures import Headers

from sonokine.core.settings import Settings
from sonokine.server.access import check_host, check_origin
from support import expect_error

SETTINGS = Settings(host="0.0.0.0", allowed_hosts="rack1x2, *.Lab.example,https://scan.example:8443")


@pytest.mark.parametrize(
    "host",
    [
        "localhost",
        "LOCALHOST.:81",
        "127.0.0.1:9",
        "[::1]:8000",
        "192.0.2.7",
        "rack1x2",
        "a.lab.example",
        "scan.example",
    ],
)
def test_addresses_and_allowed_names_pass_on_any_port(host):
    assert check_host(Headers({"host": host}), SETTINGS) is None


@pytest.mark.parametrize(
    "host", ["other.example", "localhost.other.example", "127.0.0.1.example", "lab.example", "[", ""]
)
def test_other_names_are_refused(host):
    with expect_error("host_not_allowed", status=403):
        check_host(Headers({"host": host}), SETTINGS)


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "localhost:8000"},
        {"host": "localhost:8000", "origin": "http://localhost:8000"},
        {"host": "scan.example:443", "origin": "https://scan.example"},
        {"host": "127.0.0.1:8000", "origin": "https://scan.example", "sec-fetch-site": "same-origin"},
    ],
)
def test_programs_and_the_own_page_pass(headers):
    assert check_origin(Headers(headers)) is None


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "null"},
        {"origin": "http://localhost:3000"},
        {"origin": "http://localhost"},
        {"origin": "https://other.example"},
        {"sec-fetch-site": "same-site"},
        {"sec-fetch-site": "cross-site"},
    ],
)
def test_other_origins_are_refused(headers):
    with expect_error("origin_not_allowed", status=403):
        check_origin(Headers({"host": "localhost:8000"} | headers))
