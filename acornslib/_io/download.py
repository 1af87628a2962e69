"""Other people's data: found under `ACORNS_DATA`, or else downloaded once into the cache."""

import os
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from .cache import cache_folder


class Source(NamedTuple):
    name: str  # its path below ACORNS_DATA
    url: str
    sha256: str | None  # None where the caller verifies the content


def local_copy(source: Source) -> Path | None:
    """Return the user's own copy. That folder is never written to."""
    folder = os.environ.get("ACORNS_DATA")
    return path if folder and (path := Path(folder, source.name)).is_file() else None


def fetch(source: Source) -> Path:
    import pooch  # slow to import

    if path := local_copy(source):
        if source.sha256 and pooch.file_hash(str(path)) != source.sha256:
            raise InputError(f"{path} is not the expected file. Get it again from {source.url}")
        return path
    path = cache_folder() / "downloads" / source.name
    try:
        pooch.retrieve(source.url, source.sha256, path.name, path.parent, progressbar=True)
    except (OSError, ValueError) as error:
        cause = "its checksum is wrong" if isinstance(error, ValueError) else type(error).__name__
        raise InputError(
            f"{source.url} could not be downloaded ({cause}). Get it by hand, save it as "
            f"FOLDER/{source.name}, and set the environment variable ACORNS_DATA to FOLDER."
        ) from error
    return path
