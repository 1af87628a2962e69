"""Runs the `acorns` command. `arguments.py` parses it, and `commands.py` calls the library.

Data goes to stdout and messages to stderr. A user's error exits 2, with no traceback.
"""

import gc
import os
import sys
import warnings
from collections.abc import Sequence

from ..errors import InputError, Notice
from .arguments import make_parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = make_parser().parse_args(argv)
    from ..files.disk import expanded  # only now, so that --help is quick
    from . import commands

    command = getattr(commands, "import_" if arguments.command == "import" else arguments.command)
    for name in {"activations", "recordings", "samples"} & set(vars(arguments)):
        if isinstance(paths := getattr(arguments, name), list):
            setattr(arguments, name, expanded(paths))

    shown: set[str] = set()

    def show_once(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            print(f"acorns: warning: {message}", file=sys.stderr)

    try:
        with warnings.catch_warnings(action="default", category=Notice):
            warnings.showwarning = show_once
            return command(arguments) or 0
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (InputError, OSError) as error:
        print(f"acorns: error: {error}", file=sys.stderr)
        return 2
    except MemoryError:
        print("acorns: error: memory ran out. Split the input, or free some.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def script() -> int:
    """Run `main` as a process of its own, and collect garbage less often."""
    gc.set_threshold(100_000)  # imports make a million lasting objects
    status = main()
    gc.freeze()  # or the collector would go through them once more as Python exits
    return status
