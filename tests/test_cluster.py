"""A real Dask scheduler and its workers, on loopback. Results are those of one machine."""

import subprocess
import sys

import pytest
import toy
import toys
from distributed import Client

from fewform.model import base, inputs
from fewform.runtime import remote


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder, processes = tmp_path_factory.mktemp("dask"), []

    def start(*arguments):
        shared = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        line = [sys.executable, "-m", "dask", *arguments, *shared, "--scheduler-file", "address"]
        processes.append(subprocess.Popen(line, cwd=folder, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", folder)
        with Client(scheduler_file=folder / "address", timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def tasks_done(client):
    return client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)


@pytest.mark.parametrize("job", ["tagger", "parser", "align", "run"])
def test_a_cluster_gives_the_local_result(
    job, cluster, fewform, training, model, write, monkeypatch
):
    monkeypatch.setattr(inputs, "_CHARACTERS_READ_AT_ONCE", 5000)
    trees = write("t.mrg", "\n".join(map(str, toys.trees(80))))
    pairs = (" ||| ".join(" ".join(w for w, _ in s) for s in p[:2]) for p in toys.translations(99))
    line = {
        "tagger": (*training, training[2]),
        "parser": ("train", "parser", trees, "--set", "grammars=2", "--set", "cycles=1"),
        "align": ("align", write("pairs", "\n".join(pairs))),
        "run": ("run", model, training[2], training[2], "--format", "conllu"),
    }[job]
    here, there, before = write("here", ""), write("there", ""), tasks_done(cluster[0])
    fewform(*line, "-o", here)
    fewform(*line, "-o", there, "--scheduler", cluster[0].scheduler.address)
    assert there.read_bytes() == here.read_bytes()
    assert tasks_done(cluster[0]) > before


def test_a_killed_worker_changes_nothing(cluster, tagger, monkeypatch):
    monkeypatch.setattr(type(tagger), "CHARACTERS_IN_A_PART", 500)
    client, workers = cluster
    found = tagger.annotate(toy.text(), executor=client)
    first = next(found)
    workers[0].kill()
    assert [first, *found] == list(tagger.annotate(toy.text()))


def test_processes_give_the_result_of_one(fewform, model, training, monkeypatch):
    monkeypatch.setattr(base.Annotator, "CHARACTERS_IN_A_PART", 2000)
    monkeypatch.setattr(remote, "_SECONDS_ALONE", -1)
    run = "run", model, training[2], "--format", "jsonl", "--workers"
    assert fewform(*run, 2).stdout == fewform(*run, 1).stdout
