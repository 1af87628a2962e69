"""Sweeps on a real Dask scheduler and its workers, all on loopback."""

import json
import signal
import socket
from contextlib import ExitStack
from pathlib import Path

import distributed
import pandas as pd
import pytest

from acornslib import sweep

from .conftest import OWN, SPEC, assert_same, finished, posix, process, wait_for, write_learner

pytestmark = [posix, pytest.mark.slow]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    """A scheduler, and the processes that a test adds to it."""

    def __init__(self, stack):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = str(probe.getsockname()[1])
        self.stack, self.address = stack, f"tcp://127.0.0.1:{port}"
        self.scheduler = self.start("dask", "scheduler", "--port", port, *LOOPBACK)
        self.wait_for_workers(0)

    def start(self, *command, **options):
        return self.stack.enter_context(process(*command, **options))

    def add_worker(self, folder):
        Path(folder).mkdir(exist_ok=True)
        worker = ["dask", "worker", self.address, "--nthreads", "1", "--no-nanny", *LOOPBACK]
        modules = 'PYTHONPATH="$PWD:$PYTHONPATH"'
        return self.start(
            "sh", "-c", f"ACORNS_CACHE=. {modules} exec {' '.join(worker)}", cwd=folder
        )

    def wait_for_workers(self, n):
        with distributed.Client(self.address, timeout=120) as client:
            wait_for(lambda: len(client.nthreads()) == n)

    def start_sweep(self, spec):
        Path("spec.yml").write_text(json.dumps(spec))
        command = "acorns", "sweep", "spec.yml", "-o", "out", "--scheduler", self.address
        with Path("log").open("w") as log:
            return self.start(*command, stderr=log)


@pytest.fixture
def cluster(isolated):
    with ExitStack() as stack:
        yield Cluster(stack)


def test_a_cluster_that_loses_a_worker_gives_the_local_results(cluster, unbroken):
    workers = [cluster.add_worker("elsewhere") for _ in range(2)]
    cluster.wait_for_workers(2)
    run = cluster.start_sweep(SPEC)
    wait_for(lambda: len(finished("out")) >= 4)
    workers[0].kill()
    assert len(finished("out")) < 24
    assert run.wait(180) == 0
    assert "Waiting" not in Path("log").read_text()
    assert not list(Path("elsewhere").iterdir())  # workers need no shared disk
    assert_same("out", unbroken)


@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT"])
def test_a_sweep_waits_for_workers_and_outlives_its_scheduler(cluster, unbroken, how):
    run = cluster.start_sweep(SPEC)
    wait_for(lambda: "Waiting for workers" in Path("log").read_text())
    cluster.add_worker("elsewhere")
    wait_for(lambda: len(finished("out")) >= 3)
    cluster.scheduler.send_signal(getattr(signal, how))
    assert run.wait(180) == 2
    log, before = Path("log").read_text(), finished("out")
    assert f"scheduler at {cluster.address} has stopped" in log
    assert "Traceback" not in log
    assert len(before) < 24
    sweep(SPEC, "out", n_jobs=1)
    assert before.items() <= finished("out").items()
    assert_same("out", unbroken)


def test_a_worker_with_other_code_adds_no_run(cluster):
    write_learner(".", amount=0.1)
    write_learner("stale", amount=0.25)
    stale = cluster.add_worker("stale")
    assert cluster.start_sweep(OWN).wait(180) == 1
    assert "does not give this machine's results" in Path("log").read_text()
    assert pd.read_parquet("out/keywords.parquet").run.unique().tolist() == [0]
    stale.kill()
    cluster.wait_for_workers(0)
    write_learner("alike", amount=0.1)
    cluster.add_worker("alike")
    assert cluster.start_sweep(OWN).wait(180) == 0
