"""The stored results, and the analyses in the chapters that make them."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from acornslib import Looks, Settings, Study, load_corpus, model
from acornslib._book.results import storing_chapters
from acornslib.files.disk import shipped
from acornslib.notebook import read_stored
from acornslib.notebook.stored import refuse_outdated, stored_chapters

from ..notebooks import NOTEBOOKS, code_cells, functions_of, outputs

pytestmark = pytest.mark.filterwarnings("ignore::acornslib.Notice")


def test_every_stored_result_is_up_to_date():
    refuse_outdated(stored_chapters())


def test_every_stored_folder_is_a_chapters():
    assert stored_chapters() == sorted(storing_chapters())
    assert sum(file.stat().st_size for file in shipped("data", "results").rglob("*.*")) < 15e6


@pytest.mark.parametrize("name", storing_chapters())
def test_a_chapter_uses_each_stored_result_and_says_so_once(name):
    """nbval then holds each to its recipe: one that is out of date would say `computed`."""
    prose = " ".join(outputs(NOTEBOOKS[name]))
    assert "computed for this page" not in prose
    assert prose.count("results are **stored**") == prose.count(f"ONLY={name}`") == 1
    code = " ".join(cell.source for cell in code_cells(NOTEBOOKS[name]))
    for file in shipped("data", "results", name).glob("*.parquet"):
        is_of_a_study = "Study.TABLES" in code and file.stem in Study.TABLES
        assert is_of_a_study or f'chapter.stored("{file.stem}"' in code


def test_a_chapter_is_remade_after_those_that_it_reads():
    place = storing_chapters().index
    assert max(place("peekbank"), place("talkers")) < place("power")
    assert place("peekbank") < place("better-scores")
    assert place("vocabulary") < place("listening")


def test_the_defaults_are_the_calibrations_best():
    lost, rounds = 1 - Settings().forgetting, Settings().test_iterations
    best = f"loses {lost:.1%} of its memory with each new utterance, and spends {rounds} rounds"
    assert best in " ".join(outputs(NOTEBOOKS["learner"]))


def test_the_learners_table_gives_every_default_as_it_is():
    stated = re.findall(
        r"(?<!unless )`(\w+)` is (\d[\d.]*\d|\d)", NOTEBOOKS["learner"].read_text("utf-8")
    )
    defaults = {name: x for name, x in vars(Settings()).items() if name in vars(model.Settings())}
    assert {name: float(x) for name, x in stated} | {"joint_iterations": 0} == defaults


@pytest.mark.slow
def test_a_held_out_speaker_is_in_no_training_and_no_codebook():
    speech, others = functions_of("talkers")["hold_out"](load_corpus("synthetic"), "B")
    assert list(speech.codebooks.front_end.codebook_speakers) == others == ["A", "C", "D"]
    heard = speech.utterances.groupby("split").speaker.agg(set).to_dict()
    assert heard == {"test": {"B"}, "train": {"A", "C", "D"}}


def test_two_picture_log_odds_by_hand():
    table = pd.DataFrame({"keyword": ["a"], "act_a": [8], "act_b": [1], "act_c": [4]})
    assert functions_of("talkers")["log_odds"](table).item() == pytest.approx(np.log(4))


def test_a_skewed_order_has_its_frequencies_and_ends_balanced(toy):
    skewed_order = functions_of("frequency", n_balanced=2)["skewed_order"]
    order = skewed_order(toy, {"ball": 30, "cow": 10, "shoe": 20}, seed=0)
    keywords = toy.utterances.set_index("utterance").keyword[order]
    assert keywords.index.is_unique
    assert keywords.value_counts().to_dict() == {"ball": 32, "shoe": 22, "cow": 12}
    assert set(keywords[-3:]) == set(keywords[-6:-3]) == {"ball", "cow", "shoe"}


def test_the_five_published_reliabilities_are_reproduced():
    """`read_stored` gives these only under the code that computes them."""
    ours = read_stored("peekbank", "reliability").query("rule == 'fuzzy'")
    ours = ours.query("window == '625 to 4000'").set_index(["excluding", "dataset"])
    names = ["adams_marchman_2018", "fernald_marchman_2012", "fmw_2013", "potter_remix"]
    names.append("weaver_zettersten_2024")
    assert ours.value["none"][names].round(3).tolist() == [0.579, 0.630, 0.348, 0.277, 0.360]
    assert ours.n_rows[:, names[-1]][["none", "the labs'"]].tolist() == [105, 80]
    assert ours.value["the labs'", names[-1]] == pytest.approx(0.561, abs=5e-4)


def test_built_infants_differ_as_much_as_the_children_and_not_as_their_luck():
    rng, participant = np.random.default_rng(0), np.repeat(range(2000), 4)
    fuzzy = 0.5 + rng.normal(0, 0.05, 2000)[participant] + rng.normal(0, 0.1, 8000)
    source = pd.DataFrame({"participant": participant, "fuzzy": fuzzy})
    chapter = functions_of("power")
    chapter |= {"rules": ["fuzzy"], "scored": lambda shares, rule: shares}
    built = chapter["resample"](rng, source, (5000, 32))["fuzzy"]
    assert built.mean(axis=1).std() == pytest.approx(np.sqrt(0.05**2 + 0.1**2 / 32), rel=0.05)


def test_an_effect_multiplies_the_odds_of_beating_any_share():
    shares = np.repeat([0, 0.4, 0.6, 1], 10_000)
    moved = functions_of("power")["movable"](
        np.random.default_rng(0), pd.DataFrame({"fuzzy": shares}), shares
    )
    assert (moved(0) == shares).all()
    beats = [(moved(np.log(3)) > share).mean() for share in (0, 0.5, 0.9)]
    assert beats == pytest.approx([0.9, 0.75, 0.5], abs=0.005)


@pytest.mark.parametrize("n_groups", [1, 2])
def test_sample_sizes_are_those_of_the_t_test(n_groups):
    d = np.array([0.15, 0.3, 0.6])
    size = functions_of("power")["sample_size"](d, n_groups)
    df = n_groups * (size - 1)
    power = stats.nct.sf(stats.t.ppf(0.975, df), df, d * np.sqrt(size / n_groups))
    np.testing.assert_allclose(power, 0.8, atol=0.01)


@pytest.mark.parametrize(("d", "power"), [(0, 0.05), (0.5, 0.8)])
def test_whole_studies_have_the_power_that_the_sample_sizes_promise(d, power):
    chapter, rng = functions_of("power", n_studies=400_000), np.random.default_rng(0)
    groups = [rng.normal(mean, 1, 200_000) for mean in (0, d)]
    share = chapter["share_significant"](rng, groups, round(chapter["sample_size"](0.5, 2)))
    assert share == pytest.approx(power, abs=4 * np.sqrt(power * (1 - power) / 10_000))


def test_what_a_report_calls_significant_errs_at_most_six_times_in_a_hundred():
    """The studies take too long to run here. `read_stored` gives them only under their code."""
    rates = read_stored("false-positives", "studies").groupby("design")[["plain", "called"]].mean()
    words = ["Own words, same children", "Own words, two groups"]
    groups = [f"Groups of {n} and 30" for n in (2, 3, 4)]
    levels = [f"Any pair of {n} conditions" for n in (3, 4, 6)]
    guarded = rates.loc[[*levels, "Any of three rules", *groups, *words]]
    assert (guarded.called <= 0.06).all()
    assert (guarded.plain > 0.06).all()


def test_a_shift_is_a_change_of_picture_within_the_window():
    words = {"t": "target", "d": "distractor", "m": "missing"}
    rows = [
        ("anna", trial, 100 * step, words[look])
        for trial, looks in enumerate(["dtmdtd", "tmttmt"])
        for step, look in enumerate(looks)
    ]
    samples = pd.DataFrame(rows, columns=["participant", "trial", "time_ms", "look"])
    count_shifts = functions_of("better-scores")["count_shifts"]
    assert count_shifts(Looks.read(samples, onset_ms=0), (200, 500)).tolist() == [2, 0]


def fitting_on(change=None):
    """Three labs' children. A trial's noise has 9 times the variance of the children's skill."""
    rng, child = np.random.default_rng(0), np.repeat(range(1500), 12)
    age, skill = rng.uniform(12, 30, 1500), rng.normal(0, 0.1, 1500)
    rows = pd.DataFrame({"dataset": (child % 3).astype(str), "child": child, "vanilla": True})
    rows = rows.assign(participant=child, age_months=age[child], early=rng.normal(size=len(rows)))
    rows["standard"] = skill[child] + age[child] / 100 + rng.normal(0, 0.3, len(rows))
    rows["late"], rows["speed"] = rows.standard, rng.normal(size=1500)[child]
    rows["vocabulary"] = rows.groupby("child").standard.transform("mean") * 3 + rows.speed * 0.2
    rows = change(rows) if change else rows
    visits = rows.groupby(["dataset", "child", "participant"], as_index=False).mean()
    chapter = functions_of("better-scores")
    chapter |= {"bins": ["early", "late"], "starts": [0, 250], "trials": lambda: rows}
    chapter["visits"] = lambda: visits.assign(n_trials=12)
    return [pd.concat(chapter[x]()).set_index("held_out") for x in ("fit_weights", "fit_mixture")]


@pytest.mark.slow
def test_the_fits_find_what_was_planted_and_never_see_the_dataset_that_they_score():
    weights, mixtures = fitting_on()
    early, late = weights.value["none"]
    assert abs(early) < late / 20
    assert mixtures.prior_trials["none"] == pytest.approx(9, rel=0.15)
    assert mixtures.speed_weight["none"] == 0.5  # 0.2 over 3 times the means' SD of 0.14

    def spoil(rows):
        rows.loc[rows.dataset == "0", ["late", "speed", "standard"]] *= [3, -1, 2]
        return rows

    for before, after in zip((weights, mixtures), fitting_on(spoil), strict=True):
        pd.testing.assert_frame_equal(before.loc[["0"]], after.loc[["0"]])
        assert not before.loc[["1"]].equals(after.loc[["1"]])
