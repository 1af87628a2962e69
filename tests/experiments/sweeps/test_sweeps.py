import json
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from filelock import FileLock

import acornslib
from acornslib import InputError, Notice, sweep
from acornslib.experiments.summary import summarise
from acornslib.experiments.sweeps.spec import read_spec

from .conftest import SPEC, TINY, assert_same, finished, posix, process, tables, wait_for

DISTRIBUTIONS = {
    "forgetting": {"log_uniform_below_one": [0.99, 0.9999], "exactly": 1, "share": 0.1},
    "memory": {"log_uniform": [1, 10]},
    "smoothing": {"log_uniform": [1, 1000]},
}


@pytest.mark.slow
def test_a_sweep_holds_the_summaries_of_plain_runs(unbroken, synthetic):
    found = tables(unbroken)
    assert len(found["runs"]) == 24
    design, settings = (
        acornslib.Design(mixed=True, **SPEC["set"]),
        acornslib.Settings(test_iterations=30),
    )
    expected = summarise(
        acornslib.run_experiment(synthetic, condition=design, seed=4, settings=settings)
    )
    ours = found["keywords"].query("condition == 'mixed' and seed == 4 and test_iterations == 30")
    np.testing.assert_array_equal(ours.fuzzy, expected.keywords.fuzzy)


@posix
@pytest.mark.slow
def test_a_killed_sweep_finishes_the_rest(unbroken, acorns):
    Path("spec.yml").write_text(json.dumps(SPEC))
    with process("acorns", "sweep", "spec.yml", "-o", "out"):
        wait_for(lambda: len(finished("out")) >= 3)
    before = finished("out")
    assert len(before) < 24
    damaged = before.popitem()[0]
    damaged.write_bytes(damaged.read_bytes()[:-50])
    assert acorns("sweep", "spec.yml", "-o", "out")[0] == 0
    assert before.items() <= finished("out").items()
    assert_same("out", unbroken)


@posix
@pytest.mark.slow
def test_workers_end_with_a_sweep_that_is_killed():
    Path("spec.yml").write_text(json.dumps(SPEC | {"n_seeds": 500}))
    with process("acorns", "sweep", "spec.yml", "-o", "out", "--jobs", "2") as parent:
        wait_for(lambda: finished("out"))
        children = psutil.Process(parent.pid).children()
        assert len(children) >= 2
        parent.kill()

        def is_gone(child):
            return not child.is_running() or child.status() == psutil.STATUS_ZOMBIE

        wait_for(lambda: all(map(is_gone, children)))


@pytest.mark.slow
def test_a_folder_is_never_mixed_or_overwritten():
    sweep(TINY, "out", n_jobs=1)
    before = finished("out")
    with pytest.raises(InputError, match="differs in n_seeds"):
        sweep(TINY | {"n_seeds": 3}, "out")
    with FileLock("out/.lock"), pytest.raises(InputError, match="Another sweep"):
        sweep(TINY, "out")
    with pytest.raises(InputError, match="holds other files"):
        sweep(TINY, ".")
    assert finished("out") == before


@pytest.mark.slow
@pytest.mark.parametrize("name", ["keywords.csv", "runs.csv", "runs.csv.json", "tokens.parquet"])
def test_a_users_file_in_the_folder_is_not_replaced(name):
    sweep(TINY, "out", n_jobs=1)
    hers = [Path("out", name), Path("out", ".draft.partial")]
    for file in hers:
        file.write_text("child,note\n1,fussy\n")
    with pytest.raises(InputError, match=f"{name} is not as this sweep wrote it"):
        sweep(TINY, "out", csv=True)
    if ".csv" in name:
        sweep(TINY, "out")
    assert {file.read_text() for file in hers} == {"child,note\n1,fussy\n"}
    hers[0].unlink()
    for _ in range(2):  # its own tables are replaced
        sweep(TINY, "out", csv=True)
    assert len(pd.read_csv("out/runs.csv")) == 2


@pytest.mark.slow
def test_an_edited_table_is_kept_and_an_older_folders_tables_are_renewed():
    sweep(TINY, "out", n_jobs=1, csv=True)
    table, record = Path("out/blocks.csv"), json.loads(Path("out/sweep.json").read_text())
    written = table.read_text()
    pd.read_csv(table).assign(note="mine").to_csv(table, index=False)
    with pytest.raises(InputError, match=r"blocks\.csv is not as this sweep wrote it"):
        sweep(TINY, "out")
    assert "mine" in table.read_text()

    table.write_text(written)
    del record["code"], record["checksums"]
    Path("out/sweep.json").write_text(json.dumps(record | {"format_version": 1}))
    Path("out/runs.csv.json").write_text('{"format_version": 1}')
    max(finished("out")).unlink()
    sweep(TINY, "out", n_jobs=1)
    assert table.read_text() == written
    assert json.loads(Path("out/sweep.json").read_text())["format_version"] == 2


@pytest.mark.slow
def test_a_failed_run_does_not_lose_the_others():
    with pytest.warns(Notice, match="runs failed: 2, 3. There is no speaker 'Z'"):
        runs = sweep(
            TINY | {"grid": {"test_only_speakers": [["A"], ["Z"], ["C", "D"]]}}, "out", n_jobs=1
        )
    assert (runs.error != "").tolist() == [False, False, True, True, False, False]
    assert tables("out")["keywords"].test_only_speakers.unique().tolist() == ["A", "C,D"]


@pytest.mark.slow
def test_csv_and_activations_on_request():
    sweep(TINY, "out", n_jobs=1)
    sweep(TINY, "out", n_jobs=1, csv=True, activations=True)
    assert len(acornslib.read_activations("out/activations/000001.parquet")) == 1440
    np.testing.assert_allclose(
        pd.read_csv("out/keywords.csv").fuzzy, tables("out")["keywords"].fuzzy
    )


def settings_of(**spec):
    return pd.DataFrame(run.varied for run in read_spec(spec).runs({"synthetic": "ABCD"}))


def test_samples_follow_their_distributions_and_extend_each_other():
    drawn = settings_of(sample=DISTRIBUTIONS, n_samples=2000)
    assert (drawn.forgetting == 1).mean() == pytest.approx(0.1, abs=0.02)
    assert drawn.forgetting[drawn.forgetting < 1].median() == pytest.approx(0.999, abs=2e-4)
    assert drawn.smoothing.median() == pytest.approx(1000**0.5, rel=0.2)
    assert set(drawn.memory) == set(range(1, 11))
    assert drawn[:5].equals(settings_of(sample=DISTRIBUTIONS, n_samples=5))
    assert settings_of(grid={"speaker_order": "all"}).speaker_order.nunique() == 24


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("grd: {}", "Did you mean 'grid'"),
        ("grid: {forgeting: [1]}", "Did you mean 'forgetting'"),
        ("grid: {forgetting: [0.99, 99]}", "from 0.5 to 1"),
        ("seeds: 20", "use n_seeds"),
        ("set: {rank: 9}\ngrid: {rank: [9]}", "more than one"),
        ("sample: {rank: {log_uniform: [90, 20]}}", "cannot be sampled"),
        ("n_seeds: 1000000\ncondition: [blocked, mixed]", "over the limit"),
        ("grid: [", "not valid YAML"),
    ],
)
def test_bad_specs(text, message):
    Path("spec.yml").write_text(text)
    with pytest.raises(InputError, match=message):
        sweep("spec.yml", "out")
    assert not Path("out").exists()
