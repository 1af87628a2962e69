"""Add the flags of `acorns gaze`, which follow from the declared options of reading."""

import argparse
from dataclasses import MISSING, fields
from pathlib import Path
from typing import Any

from ..gaze.options import TableOptions


def add_gaze_options(gaze: argparse.ArgumentParser) -> None:
    for option in sorted(fields(TableOptions), key=lambda each: each.default is not MISSING):
        shown = option.metadata["shown"].split()
        repeated = shown.pop(0) if shown and shown[0].startswith("--") else None
        does = option.metadata["doc"].replace("`", "")
        how: dict[str, Any] = {"metavar": tuple(shown), "default": option.default}
        if not shown:
            how = {"action": "store_true"}
        elif option.default is MISSING:
            how |= {"required": True, "default": None}
        elif repeated:
            how |= {"action": "append", "default": []}
            does += " It may be repeated."
        elif option.default is not None:
            does += f" The default is {option.default:g}."
        if shown == ["FILE"]:
            how["type"] = Path
        if len(shown) > 1:
            how["nargs"] = len(shown)
        flag = repeated or "--" + option.name.replace("_", "-")
        gaze.add_argument(flag, dest=option.name, help=does, **how)
