"""Refresh what is committed: `python -m acornslib._book {notebooks,results} [NAME ...]`."""

import os
import sys

from ..checks import refuse_unknown
from ..files.disk import write_bundle
from .build import execute_all, shipped_chapters
from .results import fixed_arithmetic, remake, storing_chapters


def remake_labels() -> None:
    from ..experiments.encoding import label_audio
    from ..experiments.options import FrontEnd
    from ..files.corpora import synthetic

    write_bundle(synthetic.LABELS, label_audio(synthetic.load(), FrontEnd(), None), compress=True)


def main(what: str, *names: str) -> None:
    if what == "results":
        os.environ.update(fixed_arithmetic())
        refuse_unknown(names, ["labels", *storing_chapters()], "stored result")
        for name in names or storing_chapters():  # labels only on request: they move every result
            print(f"Computing {name}", file=sys.stderr)
            remake_labels() if name == "labels" else remake(name)
    else:
        chapters = shipped_chapters()
        refuse_unknown(names, chapters, "chapter")
        execute_all([chapters[name] for name in names or chapters], {})


if __name__ == "__main__":
    main(*sys.argv[1:])
