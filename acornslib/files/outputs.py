"""Lets an output replace only a file that we wrote, and that nobody has changed since.

Each file shows that by itself, so it holds in a copy and on another computer:

- A figure, a report and the JSON beside a CSV carry a seal, with a checksum of all the rest.
- A CSV has no room for one, so its JSON holds its checksum.
- Parquet and saved models are not edited by hand, and name us in their metadata.
"""

import json
import re
import struct
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..errors import refuse
from .disk import StrPath, replacing

PARQUET_KEY = b"acornslib"  # of the provenance
SEAL, CHECKSUM = "acornslib_seal", "acornslib_checksum"  # names in the provenance
_ANY_SEAL = re.compile(rb'%b(?:": "| |\0)([0-9a-f]{8})' % SEAL.encode())
_MAX_SEALED_BYTES = 500_000_000


def sidecar(path: StrPath) -> Path:
    """Name the file that holds a CSV's provenance."""
    return Path(f"{path}.json")


def _checksum(chunks: Iterable[bytes]) -> str:
    total = 0
    for chunk in chunks:
        total = zlib.crc32(chunk.replace(b"\r", b""), total)  # git may change the line ends
    return f"{total:08x}"


def checksum_of(path: Path) -> str:
    with path.open("rb") as file:
        return _checksum(iter(lambda: file.read(2**20), b""))


def _seal(suffix: str, checksum: str) -> bytes:
    """Spell a seal as something that a kind of file may hold, and that its readers pass over."""
    if suffix == ".png":
        chunk = f"tEXt{SEAL}\0{checksum}".encode()
        return struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    if suffix in (".json", ".ipynb"):
        return f'"{SEAL}": "{checksum}",'.encode()
    return (
        f"% {SEAL} {checksum}\n" if suffix == ".pdf" else f"<!-- {SEAL} {checksum} -->"
    ).encode()


def _place_of_seal(suffix: str, data: bytes) -> int:
    if suffix == ".png":
        return data.rindex(b"\0\0\0\0IEND")
    if suffix == ".pdf":
        return data.rindex(b"startxref")
    if suffix == ".ipynb":
        return data.rindex(opening := b'\n "metadata": {') + len(opening)
    return len(b"{") if suffix == ".json" else len(data)


def write_sealed(path: Path, data: bytes) -> None:
    """Write SVG, PDF, PNG, HTML, JSON or a notebook so that we know it again."""
    suffix = path.suffix.lower()
    at = _place_of_seal(suffix, data)
    with replacing(path) as partial:
        partial.write_bytes(data[:at] + _seal(suffix, _checksum([data])) + data[at:])


def _is_sealed(path: Path) -> bool:
    data = path.read_bytes() if path.stat().st_size < _MAX_SEALED_BYTES else b""
    for checksum in map(bytes.decode, _ANY_SEAL.findall(data)[-1:]):
        return _checksum([data.replace(_seal(path.suffix.lower(), checksum), b"")]) == checksum
    return False


def _is_our_parquet(path: Path) -> bool:
    """Tell whether we wrote a Parquet file.

    Arrow copies a schema's metadata into a table made from ours, but not the file's own.
    """
    from pyarrow import parquet

    metadata: Any = parquet.read_metadata(path).metadata or {}
    return (SEAL in json.loads(metadata[PARQUET_KEY])) == (SEAL.encode() in metadata)


def _is_ours(path: Path) -> bool:
    try:
        if path.name.lower().endswith((".csv", ".csv.gz")) and sidecar(path).is_file():
            return json.loads(sidecar(path).read_bytes())[CHECKSUM] == checksum_of(path)
        if path.suffix.lower() == ".parquet":
            return _is_our_parquet(path)
        if not zipfile.is_zipfile(path):
            return _is_sealed(path)
        with zipfile.ZipFile(path) as bundle:
            return "acornslib" in json.loads(bundle.read("model.json"))
    except (OSError, ValueError, KeyError, TypeError, zipfile.BadZipFile):
        return False


def refuse_losses(outputs: Iterable[StrPath], force: bool) -> None:
    """Refuse outputs that would replace someone's file, unless they are to be `force`d."""
    paths = [path.resolve() if ".." in path.parts else path for path in map(Path, outputs)]
    refuse(f"{path} is a folder. Name a file." for path in paths if path.is_dir())
    refuse(
        f"{path} exists, and nothing shows that it is an unchanged output of acornslib. Name "
        "another output. Or, to replace it, add --force (in Python, force=True)."
        for path in paths
        if not force and path.is_file() and path.stat().st_size and not _is_ours(path)
    )
