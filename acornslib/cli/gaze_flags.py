"""The flags of `acorns gaze`."""

import argparse
from pathlib import Path


def add_gaze_options(gaze: argparse.ArgumentParser) -> None:
    gaze.add_argument(
        "--onset-ms",
        required=True,
        metavar="MS",
        help="when the word starts, or a column that says so",
    )
    gaze.add_argument(
        "--window-ms", required=True, nargs=2, metavar=("START", "END"), help="from the onset"
    )
    gaze.add_argument("--include-end", action="store_true", help="count the window's last frame")
    for flag, whose in (("--trials", "trials"), ("--participants", "children")):
        does = f"a sheet of {whose}, joined on the columns that it shares with the looks"
        gaze.add_argument(flag, type=Path, metavar="FILE", help=does)
    gaze.add_argument(
        "--area",
        action="append",
        default=[],
        nargs=5,
        metavar=("NAME", "X0", "Y0", "X1", "Y1"),
        help="where a picture is, for the roles x and y; may be repeated",
    )
    gaze.add_argument("--lost", metavar="X", help="the tracker's coordinate for no eye, such as -1")
    gaze.add_argument("--mirror", action="store_true", help="swap the looks left and right")
    gaze.add_argument(
        "--exclude",
        action="append",
        default=[],
        metavar="COLUMN=VALUE",
        help="leave out these trials; may be repeated",
    )
    gaze.add_argument(
        "--min-trials", default=1, metavar="N", help="that a child needs, to count in a condition"
    )
    gaze.add_argument("--targets", metavar="ITEM:AOI,...", help="the picture that each item names")
    gaze.add_argument("--max-track-loss", default=1, metavar="X", help="as a share of the window")
    gaze.add_argument("--columns", metavar="ROLE:NAME,...", help="your own column names")
    gaze.add_argument(
        "--codes",
        metavar="LABEL:LOOK,...",
        help="what a label means: target, distractor, other or missing",
    )
    gaze.add_argument("--time-unit", metavar="UNIT", help="of the file's clock: s, ms, us or 30fps")
    gaze.add_argument(
        "--keep-notes",
        action="append",
        default=[],
        metavar="TEXT",
        help="a prescreening note that excludes no trial; may be repeated",
    )
    gaze.add_argument("--keep-excluded", action="store_true", help="keep trials the lab excluded")
    gaze.add_argument("--bin-ms", metavar="MS", help="write a row for each trial and bin of time")
    gaze.add_argument(
        "--rule",
        action="append",
        default=[],
        metavar="NAME",
        help="add a column of scores: fuzzy, crisp, threshold, logit, baseline, yoked, rt, shift, "
        "or module:function for your own; may be repeated",
    )
    gaze.add_argument(
        "--theta-abs", default=0.7, metavar="X", help="the share that threshold needs; 0.7 if unset"
    )
