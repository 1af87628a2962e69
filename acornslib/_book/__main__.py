"""Refresh the committed notebooks: `python -m acornslib._book [NAME ...]`, or `make notebooks`."""

import sys

from .._io.files import shipped
from .._io.parameters import refuse_unknown
from .build import execute

if __name__ == "__main__":
    notebooks = {path.stem: path for path in sorted(shipped("book").glob("*.ipynb"))}
    refuse_unknown(sys.argv[1:], notebooks, "chapter")
    for name in sys.argv[1:] or notebooks:
        print(f"Executing {name}", file=sys.stderr)
        execute(notebooks[name], {})
