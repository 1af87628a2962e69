"""Declares every command's arguments. It imports little, so that `--help` is quick."""

import argparse
from pathlib import Path
from typing import Any

from .. import __version__
from .gaze_flags import add_gaze_options

CORPUS = (
    "synthetic (text-to-speech), caregiver-y2, caregiver-y2-full, caregiver-y2-spliced (artificial "
    "sentences), fsdd, or the path of a manifest"
)


def _command(commands: Any, name: str, does: str) -> argparse.ArgumentParser:
    return commands.add_parser(name, help=does, description=does, allow_abbrev=False)


def _add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--force", action="store_true", help="replace a file that was edited, or that is not ours"
    )


def _add_output(
    parser: argparse.ArgumentParser, kinds: str = ".csv or .parquet", *, required: bool = False
) -> None:
    advice = kinds + ("" if required else "; CSV on stdout if absent")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", required=required, help=advice)
    _add_force(parser)


def _add_learner(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--learner",
        metavar="NAME",
        help="calibrated (the default), converged, joint, naive-bayes, nearest-centroid, "
        "tempered-bayes, tempered-centroid, random, or module:function for your own",
    )


def _add_set(parser: argparse.ArgumentParser) -> None:
    _add_learner(parser)
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="an option, such as forgetting=0.99 or speaker_order=B,A,C,D; may be repeated",
    )


def _add_running(commands: Any) -> None:
    run = _command(commands, "run", "train the learner once and write its activations")
    run.add_argument("corpus", help=CORPUS)
    _add_output(run, required=True)
    run.add_argument("--condition", default="blocked", help="blocked (the default) or mixed")
    run.add_argument("--seed", default=0, metavar="N", help="0 by default")
    _add_set(run)
    run.add_argument("--save-order", type=Path, metavar="FILE", help="write the training order")
    run.add_argument("--save-model", type=Path, metavar="FILE", help="write the trained model")

    recognise = _command(commands, "recognise", "ask a saved model about recordings")
    recognise.add_argument("model", type=Path)
    recognise.add_argument("--features", metavar="NAME", help="the model's, if they are not MFCCs")
    recognise.add_argument(
        "recordings",
        type=Path,
        nargs="+",
        help="or, with --every-ms, a corpus: its tests are heard",
    )
    recognise.add_argument(
        "--every-ms", metavar="MS", help="answer this often, as the sound unfolds"
    )
    recognise.add_argument(
        "--window-ms", metavar="MS", help="from this much sound; all so far if unset"
    )
    _add_output(recognise)

    sweep = _command(commands, "sweep", "do many runs in parallel; repeat it to resume")
    sweep.add_argument("spec", type=Path, help="a YAML file")
    sweep.add_argument("-o", "--output", type=Path, metavar="DIR", required=True)
    sweep.add_argument("--jobs", metavar="N", help="processes; one for each core by default")
    sweep.add_argument("--scheduler", metavar="ADDRESS", help="run on a Dask cluster")
    sweep.add_argument("--csv", action="store_true", help="write the tables as CSV too")
    sweep.add_argument("--activations", action="store_true", help="keep all activations")
    _add_learner(sweep)

    scorecard = _command(commands, "scorecard", "judge the papers' claims on a corpus")
    judged = scorecard.add_mutually_exclusive_group(required=True)
    judged.add_argument("corpus", nargs="?", help=CORPUS)
    judged.add_argument(
        "--activations", type=Path, nargs="+", metavar="FILE", help="judge runs made elsewhere"
    )
    scorecard.add_argument(
        "--blocks", metavar="SPEAKER:END,...", help="where those runs' blocks end, as in A:90,B:180"
    )
    scorecard.add_argument("--n-seeds", default=20, metavar="N", help="20 by default")
    scorecard.add_argument(
        "--n-draws", default=1, metavar="N", help="draws of the codebooks to deal the seeds over"
    )
    _add_set(scorecard)
    _add_output(scorecard)


def _add_scoring(commands: Any) -> None:
    score = _command(commands, "score", "score a table of activations by every rule")
    export = _command(commands, "responses", "write one row for each response, for R")
    for parser, several in ((score, "; or a list, as in 0,0.3,0.5"), (export, "")):
        parser.add_argument(
            "activations", type=Path, nargs="+", metavar="FILE", help="tables, or a sweep's folder"
        )
        for flag, what in (("--theta-abs", "share"), ("--theta-rel", "lead")):
            parser.add_argument(
                flag, default=0, metavar="X", help=f"a winner's least {what}{several}"
            )
        _add_output(parser)
    score.add_argument("--by", metavar="A,B", help="columns to group by")
    for parser, what in ((score, "each group's separation"), (export, "each response's margin")):
        parser.add_argument("--separation", action="store_true", help=f"add {what}")

    compare = _command(commands, "compare", "test a difference between conditions, or from chance")
    compare.add_argument(
        "activations", type=Path, nargs="+", metavar="FILE", help="trials, or a model's activations"
    )
    compare.add_argument(
        "--between",
        nargs=3,
        metavar=("COLUMN", "A", "B"),
        help="a column and two of its values; the difference is A minus B. 1A+1B pools two values",
    )
    compare.add_argument(
        "--chance", metavar="X", help="test against this: all rows, or each level of --between"
    )
    compare.add_argument(
        "--measure",
        action="append",
        default=[],
        metavar="COLUMN",
        help="test this in place of the three rules: separation, or a column; may be repeated",
    )
    compare.add_argument(
        "--unit", metavar="COLUMN", help="what counts once; child if unset, or else participant"
    )
    design = compare.add_mutually_exclusive_group()
    for flag, is_paired, does in (
        ("--paired", True, "test only the units that have both values"),
        ("--unpaired", False, "take an ID with both values for two different children"),
    ):
        design.add_argument(flag, action="store_const", const=is_paired, dest="paired", help=does)
    compare.add_argument("--by", metavar="A,B", help="columns to group by")
    compare.add_argument(
        "--theta-abs", default=0.7, metavar="X", help="the threshold rule's share; 0.7 if unset"
    )
    compare.add_argument("--theta-rel", default=0, metavar="X", help="its least lead")
    _add_output(compare)


def _add_gaze(commands: Any) -> None:
    gaze = _command(commands, "gaze", "turn looking-while-listening data into activations")
    gaze.add_argument(
        "samples",
        type=Path,
        nargs="+",
        metavar="SOURCE",
        help="an iChart, or a table of samples or of looks; peekbank:NAME; or peekbank, for all "
        "its datasets",
    )
    add_gaze_options(gaze)
    _add_output(gaze)


def _add_corpora(commands: Any) -> None:
    check = _command(commands, "check", "list a corpus's faults, then count its utterances")
    check.add_argument("corpus", help=CORPUS)

    importing = _command(commands, "import", "write a manifest")
    sources = importing.add_subparsers(dest="source", required=True)
    textgrids = _command(sources, "textgrids", "from recordings with Praat TextGrids")
    filenames = _command(sources, "filenames", "from the names of audio files")
    caregiver = _command(sources, "caregiver", "from the ACORNS Caregiver corpus's XML")
    for parser in (textgrids, filenames, caregiver):
        parser.add_argument("folder", type=Path)
        _add_output(parser, required=True)
    textgrids.add_argument("--tier", required=True, help="the tier whose intervals are utterances")
    textgrids.add_argument("--keywords", required=True, metavar="A,B")
    speaker = textgrids.add_mutually_exclusive_group(required=True)
    speaker.add_argument(
        "--speaker-pattern", help="such as {speaker}_{session}, or {speaker}/{name}"
    )
    speaker.add_argument("--speaker-tier", help="a tier whose intervals name the speaker")
    filenames.add_argument(
        "--pattern", required=True, help="such as {keyword}_{speaker}_{take}.wav"
    )
    caregiver.add_argument("--keywords", metavar="A,B", help="all that are tagged, by default")
    for parser in (textgrids, caregiver):
        parser.add_argument(
            "--several-keywords", action="store_true", help="keep utterances with more than one"
        )


def _add_book(commands: Any) -> None:
    book = _command(commands, "book", "execute the chapters and build DIR/_build/html")
    book.add_argument("folder", type=Path, nargs="?", default=Path(), metavar="DIR")
    book.add_argument("--corpus", help=f"build a book of this corpus: {CORPUS}")
    book.add_argument("--n-seeds", metavar="N", help="20 by default")
    _add_set(book)

    report = _command(commands, "report", "run one chapter into a page that works offline")
    report.add_argument("chapter", help="such as your-infants or crisp-and-fuzzy")
    _add_output(report, ".html, or .ipynb to edit", required=True)
    report.add_argument(
        "--settings", type=Path, metavar="FILE", help="the parameters as YAML; --set outweighs them"
    )
    _add_set(report)

    charts = _command(commands, "charts", "save the charts of an executed chapter")
    charts.add_argument("notebook", type=Path)
    charts.add_argument("-o", "--output", type=Path, metavar="DIR", required=True)
    charts.add_argument("--format", choices=["svg", "pdf", "png"], default="svg")
    _add_force(charts)


def _add_plot(commands: Any) -> None:
    plot = _command(commands, "plot", "draw a table of scores, or a sweep's results")
    plot.add_argument("table", type=Path, help="scores, activations or trials; or a sweep's folder")
    for flag, what in {
        "--x": "the column along the bottom",
        "--y": "the column of scores",
        "--colour": "a column that gives a series for each value",
        "--panel": "a column that gives a panel for each value",
    }.items():
        plot.add_argument(flag, metavar="COLUMN", required=flag in ("--x", "--y"), help=what)
    plot.add_argument(
        "--where", action="append", default=[], metavar="COLUMN=VALUE", help="keep these rows alone"
    )
    plot.add_argument(
        "--scatter",
        action=argparse.BooleanOptionalAction,
        help="a dot for each child, and a fitted line; the default if x is a measure of the child",
    )
    plot.add_argument("--log-x", action="store_true", help="space x by its logarithm; 0 is kept")
    plot.add_argument("--title", default="", metavar="TEXT")
    for axis in "xy":
        plot.add_argument(
            f"--{axis}-title", metavar="TEXT", help=f"of the axis that shows --{axis}"
        )
        plot.add_argument(f"--{axis}-limits", nargs=2, metavar=("LOW", "HIGH"), help="its two ends")
    for flag in ("--width", "--height"):
        plot.add_argument(flag, metavar="PX", help="of the whole figure, at 96 to the inch")
    _add_output(plot, ".svg, .png or .pdf", required=True)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "acorns", description="The ACORNS-NMF model of word learning, and its analyses."
    )
    parser.add_argument("--version", action="version", version=f"acornslib {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for add in (_add_book, _add_corpora, _add_running, _add_scoring, _add_gaze, _add_plot):
        add(commands)
    cache = _command(commands, "cache", "show the cache's folder and size")
    cache.add_argument("--clear", action="store_true", help="delete what can be computed again")
    return parser
