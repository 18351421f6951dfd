"""Who may use the server: holders of its API key or, if it has none, anything but another site's web page."""

import ipaddress
import secrets
from contextlib import suppress
from fnmatch import fnmatchcase
from urllib.parse import urlsplit

from starlette.datastructures import Headers

from sonokine.core.errors import ForbiddenError, UnauthorizedError
from sonokine.core.settings import Settings

LOCAL_HOST_PATTERNS = ("localhost", "*.localhost")  # RFC 6761: these never resolve through DNS
DEFAULT_PORTS = {"http": 80, "https": 443}


def check_api_key(headers: Headers, expected_key: str) -> None:
    """Refuse a request that does not carry `expected_key`."""
    scheme, _, token = headers.get("authorization", "").partition(" ")
    bearer_token = token.strip() if scheme.lower() == "bearer" else ""
    received_key = headers.get("x-api-key") or bearer_token
    if not secrets.compare_digest(received_key.encode("latin-1"), expected_key.encode()):
        raise UnauthorizedError("The API key is missing or wrong. Send it in the header `Authorization: Bearer KEY`.")


def _parse_hostname(authority: str) -> str:
    """Return the lower-case name in `name:port` or in a URL, or an empty string if it is malformed."""
    with suppress(ValueError):
        return (urlsplit(authority if "://" in authority else f"//{authority}").hostname or "").removesuffix(".")
    return ""


def check_host(headers: Headers, settings: Settings) -> None:
    """Refuse a Host that is not this server's, which is the only sign of DNS rebinding.

    Rebinding needs a name, so every IP address is accepted, as is every port.
    """
    if "host" not in headers:
        return  # a browser always sends it
    hostname = _parse_hostname(headers["host"])
    with suppress(ValueError):
        ipaddress.ip_address(hostname)
        return
    patterns = map(_parse_hostname, (*LOCAL_HOST_PATTERNS, settings.host, *settings.allowed_hosts))
    if not hostname or not any(fnmatchcase(hostname, pattern) for pattern in patterns):
        raise ForbiddenError(
            "This server has no API key, and the name in the Host header is not in allowed_hosts. Add the name to "
            "SONOKINE_ALLOWED_HOSTS, set SONOKINE_API_KEY, or use the server's IP address.",
            code="host_not_allowed",
        )


def _is_same_origin(origin: str, host: str) -> bool:
    scheme, _, authority = origin.lower().partition("://")
    if scheme not in DEFAULT_PORTS:
        return False
    default_suffix = f":{DEFAULT_PORTS[scheme]}"
    return authority.removesuffix(default_suffix) == host.lower().removesuffix(default_suffix)


def check_origin(headers: Headers) -> None:
    """Refuse a request from another origin's page. A browser sends a multipart form without a CORS preflight.

    A page cannot set either header, and programs send neither. Sec-Fetch-Site stays right behind a proxy that rewrites
    Host, but browsers send it only over HTTPS and to localhost.
    """
    fetch_site = headers.get("sec-fetch-site")
    if fetch_site is not None:
        is_allowed = fetch_site in ("same-origin", "none")
    else:
        is_allowed = "origin" not in headers or _is_same_origin(headers["origin"], headers.get("host", ""))
    if not is_allowed:
        raise ForbiddenError(
            "This server has no API key, so it refuses jobs from a web page of another origin. Use the server's own "
            "page, or set SONOKINE_API_KEY. A proxy must pass the Host header on unchanged.",
            code="origin_not_allowed",
        )
