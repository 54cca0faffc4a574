"""Real scheduler and worker processes, on loopback."""

import json
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest
from test_scale import stored

import synmt

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--scheduler-file", contact]
        command += "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        processes.append(subprocess.Popen(command, stderr=subprocess.DEVNULL))

    contact, processes = tmp_path_factory.mktemp("dask") / "scheduler.json", []
    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny")
        with distributed.Client(scheduler_file=contact, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            address = json.loads(contact.read_text())["address"]
            yield SimpleNamespace(client=client, address=address, workers=processes[1:])
    finally:
        for process in processes:
            process.kill()
            process.wait()


def jobs_done(client):
    return client.run(lambda dask_worker: dask_worker.state.executed_count)


@pytest.mark.parametrize("model", ["agreement", "ibm3"])
def test_em_gives_the_same_links(model, cluster, treebank, small_parts):
    local, before = synmt.align(treebank, model=model), sum(jobs_done(cluster.client).values())
    with synmt.computing(cluster=cluster.client):
        remote = synmt.align(treebank, model=model)
    assert remote == local and (remote.posteriors == local.posteriors).all()
    assert sum(jobs_done(cluster.client).values()) > before


@pytest.mark.parametrize("style", ["tree-to-tree", "phrase", "corrected"])
def test_translations_come_back_whole(style, cluster, trained, unseen):
    model = trained("hiero" if style == "corrected" else style)
    if style == "corrected":
        model = synmt.edit(model, ["music\tmerodii"]).with_tokenizers(lambda text: text.split())
    lines = [*(" ".join(pair.source) for pair in unseen), "a " * 1001]
    *local, _ = synmt.decode_all(model, lines)
    with synmt.computing(cluster=cluster.client):
        *remote, refused = synmt.decode_all(model, lines)
    assert "too many" in str(refused.error)
    for name in "tokens", "score", "features", "tree", "alignment":
        assert [getattr(each, name) for each in remote] == [getattr(each, name) for each in local]


def test_commands_take_a_scheduler(cluster, cli, enja, trained, tmp_path):
    trained("hiero").save(tmp_path / "model")
    command = "translate", tmp_path / "model", enja / "test.en", "--nbest", 3
    remote = cli(*command, "--scheduler", cluster.address, "--work", tmp_path / "work")
    assert remote.code == 0 and remote.out == cli(*command).out
    assert list((tmp_path / "work").iterdir()) == []


def test_workers_with_another_release_are_refused(cluster, monkeypatch):
    monkeypatch.setattr(cluster.client, "run", lambda *_, **__: {"tcp://worker": "other"})
    refusal = pytest.raises(synmt.InputError, match="this version of synmt")
    with refusal, synmt.computing(cluster=cluster.client):
        pass


def test_the_model_is_the_same_though_a_worker_is_killed(
    cluster, cli, enja, tmp_path, small_parts, monkeypatch
):
    from synmt.runtime import cluster as jobs

    def submit_and_kill(client, job):
        future = submit(client, job)
        submitted.append(future.key)
        if len(submitted) == 35:  # Within extraction, with jobs under way.
            time.sleep(0.005)
            cluster.workers[0].kill()
        return future

    command = "train", enja / "train.en.trees", enja / "train.ja.trees"
    command += "--dev", enja / "test.en", enja / "test.ja", "-o"
    submit, submitted = jobs.submit, []
    monkeypatch.setattr(jobs, "submit", submit_and_kill)
    assert cli(*command, tmp_path / "remote", "--scheduler", cluster.address).code == 0
    assert len(submitted) > 70 and len(cluster.client.nthreads()) == 1
    cli(*command, tmp_path / "local")
    assert stored(tmp_path / "remote") == stored(tmp_path / "local")
