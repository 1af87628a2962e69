"""What each `acorns` command does. Each imports only the part of the library that it needs."""

import io
import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import pandas as pd

import acornslib

from .._io import parameters as p
from .._io.cells import fold
from .._io.tables import as_csv, check_output, write_table
from ..errors import InputError, refuse
from ..options import sort_options


def _say(message: str) -> None:
    print(message, file=sys.stderr)


def _assignments(arguments: Namespace) -> dict[str, str]:
    refuse(f"--set takes NAME=VALUE, not {each!r}." for each in arguments.set if "=" not in each)
    values = {name.strip(): value for name, value in (each.split("=", 1) for each in arguments.set)}
    sort_options(values)
    return values


def _guard(output: Path | None, *inputs: Path | str | None) -> None:
    """Refuse, before any work, an output that cannot be written or would replace an input."""
    if output:
        check_output(output)
        if any(each and Path(each).resolve() == output.resolve() for each in inputs):
            raise InputError(f"Writing {output} would replace another file of this command.")


def _emit(table: pd.DataFrame, output: Path | None) -> None:
    if output:
        write_table(table, output)
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    as_csv(table, sys.stdout)


def run(arguments: Namespace) -> None:
    from ..experiment.run import run_and_finish

    front_end, settings, design = sort_options(_assignments(arguments), arguments.condition)
    seed = p.checked("seed", arguments.seed, p.whole(0, 2**32))
    _guard(arguments.output, arguments.corpus, arguments.save_order, arguments.save_model)
    _guard(arguments.save_order, arguments.corpus, arguments.save_model)
    speech = acornslib.encode(acornslib.load_corpus(arguments.corpus), front_end=front_end)
    activations, learner = run_and_finish(speech, design, seed, settings)
    write_table(activations, arguments.output)
    if arguments.save_order:
        order = acornslib.training_order(speech, condition=design, seed=seed)
        write_table(order, arguments.save_order)
    if arguments.save_model:
        acornslib.Model(learner, speech.front_end, speech.codebooks).save(arguments.save_model)
    _say(f"Wrote {len(activations):,} responses to {arguments.output}.")


def recognise(arguments: Namespace) -> None:
    _guard(arguments.output, arguments.model)
    model = acornslib.Model.load(arguments.model)
    _emit(pd.concat(map(model.recognise, arguments.recordings)), arguments.output)


def sweep(arguments: Namespace) -> int:
    runs = acornslib.sweep(
        arguments.spec,
        arguments.output,
        n_jobs=arguments.jobs,
        scheduler=arguments.scheduler,
        csv=arguments.csv,
        activations=arguments.activations,
    )
    n_done = (runs.error == "").sum()
    _say(f"{n_done} of {len(runs)} runs are in {arguments.output}.")
    return int(n_done < len(runs))


def scorecard(arguments: Namespace) -> None:
    _guard(arguments.output, arguments.corpus)
    options = _assignments(arguments)
    _emit(
        acornslib.scorecard(arguments.corpus, n_seeds=arguments.n_seeds, **options),
        arguments.output,
    )


def score(arguments: Namespace) -> None:
    _guard(arguments.output, arguments.activations)
    table = acornslib.read_activations(arguments.activations)
    spellings = {fold(column): column for column in table}
    by = p.checked("--by", arguments.by, p.optional(p.several(p.text))) or ()
    scores = acornslib.score(
        table,
        by=[spellings.get(fold(name), name) for name in by],
        theta_abs=arguments.theta_abs,
        theta_rel=arguments.theta_rel,
    )
    _emit(scores, arguments.output)


def responses(arguments: Namespace) -> None:
    _guard(arguments.output, arguments.activations)
    table = acornslib.read_activations(arguments.activations)
    rows = acornslib.responses(table, theta_abs=arguments.theta_abs, theta_rel=arguments.theta_rel)
    _emit(rows, arguments.output)


def gaze(arguments: Namespace) -> None:
    _guard(arguments.output, arguments.samples)
    trials = acornslib.read_gaze(
        arguments.samples,
        onset_ms=arguments.onset_ms,
        window_ms=arguments.window_ms,
        targets=arguments.targets,
        max_track_loss=arguments.max_track_loss,
        columns=arguments.columns,
    )
    _emit(trials, arguments.output)


def check(arguments: Namespace) -> None:
    corpus = acornslib.load_corpus(arguments.corpus)
    minutes = corpus.seconds.sum() / 60
    _say(f"No faults in {len(corpus.utterances):,} utterances ({minutes:.1f} minutes).")
    _emit(corpus.counts_table().reset_index(allow_duplicates=True), None)


def import_(arguments: Namespace) -> None:
    from ..corpora import importers

    _guard(arguments.output)
    if arguments.output.exists() and not arguments.force:
        raise InputError(
            f"{arguments.output} exists, and may hold your edits. Add --force to replace it."
        )
    keywords = p.checked(
        "--keywords", vars(arguments).get("keywords"), p.optional(p.several(p.text))
    )
    if arguments.source == "filenames":
        rows = importers.from_filenames(arguments.folder, arguments.pattern)
    elif arguments.source == "caregiver":
        rows = importers.from_caregiver(arguments.folder, keywords)
    else:
        rows = importers.from_textgrids(
            arguments.folder,
            tier=arguments.tier,
            keywords=keywords or (),
            speaker_pattern=arguments.speaker_pattern,
            speaker_tier=arguments.speaker_tier,
        )
    importers.write_manifest(rows, arguments.output)
    _say(f"Wrote {len(rows):,} utterances. Next: acorns check {arguments.output}")


def book(arguments: Namespace) -> None:
    from .._book.build import build

    given = {"corpus": arguments.corpus, "n_seeds": arguments.n_seeds, **_assignments(arguments)}
    page = build(arguments.folder, {name: v for name, v in given.items() if v is not None})
    _say(f"The book is at {page.resolve().as_uri()}")


def charts(arguments: Namespace) -> None:
    from .._book.export import save_charts

    for path in save_charts(arguments.notebook, arguments.output, arguments.format):
        print(path)


COMMANDS: dict[str, Callable[[Namespace], int | None]] = {
    command.__name__.rstrip("_"): command
    for command in (
        run,
        recognise,
        sweep,
        scorecard,
        score,
        responses,
        gaze,
        check,
        import_,
        book,
        charts,
    )
}
