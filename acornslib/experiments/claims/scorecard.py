"""The papers' experiment on any corpus and learner, or runs made elsewhere, and its scorecard."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from ...checks import checked, pairs, whole
from ...errors import InputError, notify, some_of
from ...files.cells import fold
from ...files.corpora import load_corpus
from ...files.disk import StrPath
from ...model.schedule import Blocks
from ...scores.scoring import judge
from ..cohort import run_each
from ..encoding import encode
from ..learners.choice import Choice
from ..options import CONDITIONS, Design, Options, sort_options
from ..order import schedule_for
from . import judge_claims
from .evidence import NO_FORGETTING, Evidence, NotTestable
from .responses import Responses


def _run(source: StrPath, n_seeds: int, n_draws: int, options: Options, choice: Choice) -> Evidence:
    """Run the design that `options` describe, and its mixed twin, on the same seeds.

    For NMF, a third set of runs repeats a blocked design with no forgetting, tested at the end.
    """
    corpus, (front_end, _, design) = load_corpus(source), options
    n_draws = min(n_draws, n_seeds) if corpus.has_audio else 1
    parts = defaultdict(list)
    for draw in range(n_draws):
        codebook_seed, seeds = front_end.codebook_seed + draw, range(draw, n_seeds, n_draws)
        speech = encode(corpus, front_end=replace(front_end, codebook_seed=codebook_seed))
        blocks = schedule_for(speech, design, 0).blocks
        cohorts = [({design.condition: design, "mixed": design.as_mixed()}, choice)]
        if design.condition == "blocked" and choice.is_nmf:
            at_end = replace(design, checkpoints=blocks.ends[-1:])
            unfading = replace(choice, settings=replace(choice.settings, forgetting=1))
            cohorts.append(({NO_FORGETTING: at_end}, unfading))
        for designs, learner in cohorts:
            for run in run_each(speech, designs, seeds, learner):
                run["codebook_seed"] = codebook_seed
                parts[run.condition[0]].append(Responses.of(run))
    return Evidence({name: Responses.joined(each) for name, each in parts.items()}, blocks)


def _conditions(table: pd.DataFrame) -> dict[str, Any]:
    """Find which of a table's conditions is the blocked one, and which the mixed."""
    designs, names = table.attrs.get("conditions", {}), dict[str, Any]()
    for name in table.condition.unique():
        kind = Design(**designs[name]["design"]).condition if name in designs else fold(name)
        if kind in names:
            raise InputError(f"{names[kind]!r} and {name!r} are both {kind}. Keep one of them.")
        if kind in CONDITIONS:
            names[kind] = name
    if others := [repr(name) for name in table.condition.unique() if name not in names.values()]:
        notify(f"No claim is about the conditions {some_of(others, 5)}: they are left out.")
    return dict(sorted(names.items()))


def _given_blocks(blocks: Any, speakers: pd.Series) -> Blocks:
    if isinstance(blocks, pd.DataFrame) and {"speaker", "end"} <= set(blocks):
        blocks = list(zip(blocks.speaker, blocks.end, strict=True))
    spellings = {fold(name): str(name) for name in speakers.unique()}
    given = checked("blocks", blocks, pairs(whole(1)))
    names = [spellings.get(fold(name), name) for name, _ in given]
    ends = [end for _, end in given]
    if not ends or ends != sorted(set(ends)):
        raise InputError("blocks must give the speakers in order, each with a later end.")
    return Blocks(names, ends)


def _read(table: pd.DataFrame, blocks: Any) -> Evidence | NotTestable:
    """Return what a table of activations shows, or why it can test no claim."""
    if missing := [name for name in ("condition", "n_trained", "speaker") if name not in table]:
        judge(table)  # which refuses a table that holds no activations
        return NotTestable(f"it needs the columns {', '.join(missing)}")
    if not (names := _conditions(table)):
        return NotTestable("it needs a condition that is called blocked or mixed")
    about = table.attrs.get("conditions", {}).get(next(iter(names.values())), table.attrs)
    if blocks is not None:
        blocks = _given_blocks(blocks, table.speaker)
    elif "blocks" in about:
        blocks = Blocks(**about["blocks"])
    parts = {kind: Responses.of(table[table.condition == name]) for kind, name in names.items()}
    return Evidence(parts, blocks)


def scorecard(
    corpus: StrPath | pd.DataFrame,
    *,
    n_seeds: int = 20,
    n_draws: int = 1,
    learner: Any = None,
    blocks: Mapping[str, int] | pd.DataFrame | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Judge the papers' 32 claims on a corpus, or on runs that you already have.

    Args:
        corpus: A corpus's name, or the path of a manifest. Or a table of activations from any
            model. The table needs `condition` (blocked, mixed), `n_trained` and `speaker`, and
            may have `seed` and `utterance`.
        n_seeds: The number of runs in each condition.
        n_draws: If there is audio, the runs are divided among this many sets of codebooks.
        learner: As in `run_experiment`.
        blocks: For a table made elsewhere: the speakers in the blocked condition's order, each
            with the `n_trained` at which the turn ends, as in `{"A": 540, "B": 1080}`.
        **options: Any field of `FrontEnd`, `Settings` or `Design`.

    Returns:
        One row for each check of each claim, with its `verdict`, the `published` value, `ours` with
        its interval (`low`, `high`), and the range of single runs. Values are proportions. A claim
        that cannot be judged has one row, whose `note` says why. A claim is evidence only if its
        `status` is `empirical`, and a guess does not meet it (`met_by_chance`).
    """
    n_seeds = checked("n_seeds", n_seeds, whole(1, 1_000_000))
    n_draws = checked("n_draws", n_draws, whole(1, 1000))
    if isinstance(corpus, pd.DataFrame):
        given = [*options, *["learner"] * (learner is not None), *["n_draws"] * (n_draws > 1)]
        if given:
            raise InputError(f"{', '.join(given)} cannot change runs that are already done.")
        evidence, provenance = _read(corpus, blocks), corpus.attrs
    elif blocks is not None:
        raise InputError("blocks is for a table of activations. A corpus's blocks are known.")
    else:
        if isinstance(learner, str):
            options, learner = options | {"learner": learner}, None
        parts = sort_options(options)
        choice = Choice.of(parts.settings, learner)
        evidence = _run(corpus, n_seeds, n_draws, parts, choice)
        provenance = choice.provenance()
    if isinstance(evidence, Evidence) and len(evidence.sampling.draws) == 1:
        notify("With one seed, the verdicts are about that one run, and not about the model.")
    return judge_claims(evidence, provenance)
