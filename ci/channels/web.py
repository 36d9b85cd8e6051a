"""Requests that carry credentials."""

from __future__ import annotations

import http.client
import urllib.error
import urllib.request
from collections.abc import Mapping
from urllib.parse import urlsplit

from build_support.errors import BuildError

_TIMEOUT_S = 120


def require_encryption(url: str) -> None:
    parts = urlsplit(url)
    is_local = parts.scheme == "http" and parts.hostname in ("127.0.0.1", "::1", "localhost")
    if not is_local and not (parts.scheme == "https" and parts.hostname):
        raise BuildError(f"{url} must be an https URL, as credentials are sent to it.")


def fetch(url: str, headers: Mapping[str, str], data: bytes | None = None) -> bytes | None:
    """The answer's body; None for a 404."""
    require_encryption(url)
    request = urllib.request.Request(url, data)
    for name, value in headers.items():
        request.add_unredirected_header(name, value)  # Hosts send downloads on to other servers.
    try:
        with urllib.request.urlopen(request, timeout=_TIMEOUT_S) as response:
            return bytes(response.read())
    except urllib.error.HTTPError as error:
        if error.code == 404:
            return None
        hint = "; check the token and what it may read" if error.code in (401, 403) else ""
        raise BuildError(f"{url} answered {error.code} {error.reason}{hint}.") from None
    except (OSError, http.client.HTTPException) as error:
        raise BuildError(f"{url} did not answer ({error}).") from None
