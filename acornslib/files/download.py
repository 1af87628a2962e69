"""Finds other people's data under `ACORNS_DATA`, or else downloads it once into the cache."""

import os
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError, progress
from .cache import cache_folder

N_RETRIES = 4
BACKOFF_S = 1.0  # the waits are 0, 2, 4 and 8 times this


class Source(NamedTuple):
    name: str  # its path below ACORNS_DATA
    url: str
    sha256: str | None  # None where the caller verifies the content


def local_copy(source: Source) -> Path | None:
    """Return the user's own copy. That folder is never written to."""
    folder = os.environ.get("ACORNS_DATA")
    return path if folder and (path := Path(folder, source.name)).is_file() else None


def _download(url: str, file: str, _: object) -> None:
    """Download a file, and try again if the server is busy. pooch would also retry a 404."""
    import requests

    busy = [429, 500, 502, 503, 504]
    retries = requests.adapters.Retry(
        N_RETRIES,
        connect=0,
        other=0,
        status_forcelist=busy,
        backoff_factor=BACKOFF_S,
        raise_on_status=False,
        respect_retry_after_header=False,
    )
    with requests.Session() as session, Path(file).open("wb") as target:
        for scheme in ("http://", "https://"):
            session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retries))
        response = session.get(url, stream=True, timeout=30)
        response.raise_for_status()
        for chunk in progress(response.iter_content(1_000_000), "Downloading (MB)"):
            target.write(chunk)


def _cause(error: Exception) -> str:
    if (response := getattr(error, "response", None)) is not None:
        return f"HTTP {response.status_code} {response.reason}"
    return type(error).__name__ if isinstance(error, OSError) else "its checksum is wrong"


def fetch(source: Source) -> Path:
    import pooch  # slow to import

    if path := local_copy(source):
        if source.sha256 and pooch.file_hash(str(path)) != source.sha256:
            raise InputError(f"{path} is not the expected file. Get it again from {source.url}")
        return path
    path = cache_folder() / "downloads" / source.name
    try:
        pooch.retrieve(source.url, source.sha256, path.name, path.parent, downloader=_download)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{source.url} could not be downloaded ({_cause(error)}). Get it by hand, save it as "
            f"FOLDER/{source.name}, and set the environment variable ACORNS_DATA to FOLDER."
        ) from error
    return path
