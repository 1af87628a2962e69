"""Writes files whole or not at all, keeps bundles of arrays and tables, and finds shipped data."""

import glob
import io
import json
import os
import uuid
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError

StrPath = str | os.PathLike[str]


def shipped(*parts: str) -> Path:
    """Find a file of the book or its data, in a wheel or in a checkout."""
    package = Path(__file__).parents[1]
    root = package / "_shipped"
    return (root if root.is_dir() else package.parent).joinpath(*parts)


def is_file(value: Any) -> bool:
    """Tell whether a value names a file. `Path.is_file` would fail on a long text."""
    return isinstance(value, str | Path) and os.path.isfile(value)  # noqa: PTH113


@contextmanager
def replacing(path: StrPath, *, durable: bool = True) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` only if the block succeeds."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield partial
        if durable:  # through a power cut too
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def _identity(path: Path) -> object:
    """Return what all names of one file share: links, and other letter cases where those count."""
    path = Path(os.path.realpath(path))  # `new/../a.csv` is `a.csv`, once `new` has been made
    with suppress(OSError):
        if (status := path.stat()).st_ino:  # some drives give every file the number 0
            return status.st_dev, status.st_ino
    return os.path.normcase(path)


def expanded(paths: Iterable[Any]) -> list[Any]:
    """Expand `seed*.csv`, which Windows' shells leave to the program."""
    found = []
    for path in paths:
        is_pattern = isinstance(path, str | Path) and {"*", "?"} & set(str(path))
        pattern = str(path).replace("[", "[[]") if is_pattern and not is_file(path) else ""
        found += sorted(map(Path, glob.glob(pattern))) or [path]  # noqa: PTH207
    return found


def refuse_overwrites(outputs: Iterable[StrPath], inputs: Iterable[StrPath]) -> None:
    """Refuse, before any work, an output that is an input, holds one, or is another output."""
    sources = {_identity(Path(each)): Path(each) for each in inputs}
    written: set[object] = set()
    for output in map(Path, outputs):
        identity, place = _identity(output), output.resolve()
        is_folder = place.is_dir()
        for key, source in sources.items():
            if key == identity or (is_folder and place in source.resolve().parents):
                raise InputError(f"Writing {output} would replace {source}, which is an input.")
        if identity in written:
            raise InputError(f"Writing {output} would replace another output of this command.")
        written.add(identity)


def write_json(path: StrPath, content: Any) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", "utf-8")


def require_version(source: StrPath, found: object, newest: int) -> None:
    """Refuse a file that a later release wrote in a format that this one does not know."""
    if not isinstance(found, int) or found > newest:
        raise InputError(
            f"{source} has format version {found}, and this acornslib reads up to {newest}. "
            "Upgrade acornslib."
        )


def write_bundle(path: StrPath, items: Mapping[str, Any], *, compress: bool = False) -> None:
    """Write a zip of arrays (.npy), tables (.parquet) and anything else (.json). No pickle."""
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with replacing(path) as partial, zipfile.ZipFile(partial, "w", method) as bundle:
        for name, item in items.items():
            if isinstance(item, np.ndarray):
                with bundle.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, item, allow_pickle=False)
            elif isinstance(item, pd.DataFrame):
                bundle.writestr(f"{name}.parquet", item.to_parquet(index=False))
            else:
                bundle.writestr(f"{name}.json", json.dumps(item))


def read_bundle(path: StrPath) -> dict[str, Any]:
    """Read a bundle. The zip's checksums turn any damage into an `InputError`."""
    readers: dict[str, Any] = {"npy": np.load, "parquet": pd.read_parquet, "json": json.load}
    try:
        with zipfile.ZipFile(path) as bundle:
            members = (member.rpartition(".") for member in bundle.namelist())
            return {
                name: readers[kind](io.BytesIO(bundle.read(f"{name}.{kind}")))
                for name, _, kind in members
            }
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError) as error:
        raise InputError(f"{path} is damaged, or is not a file that acornslib wrote.") from error
