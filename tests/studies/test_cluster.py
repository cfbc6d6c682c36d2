"""A real Dask scheduler, with two worker processes on loopback."""

import os
import signal
import threading
import time

import psutil
import pytest
from distributed import Client, LocalCluster

import metacourse as mc
from metacourse.cli import main
from tests.studies.examples import TINY

LONGER = TINY | {"training": {"steps": 150, "tasks_per_step": 2}, "tuning": {"steps": 3}}
LONGER["tuning"] |= TINY["tuning"]


def findings(results):
    return results.runs.drop(columns="seconds").to_json()


def kill_one_midway(client, folder, killed):
    """Once a tested run has begun, which follows the tries."""
    while not killed:
        begun = len([*folder.glob("runs/*.json")]) >= 3 and [*folder.glob("runs/*.safetensors")]
        busy = [worker for worker, tasks in client.processing().items() if tasks]
        if begun and busy:
            killed.append(pid := client.run(os.getpid, workers=busy[:1])[busy[0]])
            os.kill(pid, signal.SIGTERM)
        time.sleep(0.01)


def test_a_cluster_gives_the_local_results_though_a_worker_is_killed(tmp_path):
    local = mc.studies.run(LONGER, tmp_path / "local", workers=2, device="cpu")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        folder, killed = tmp_path / "remote", []
        killer = threading.Thread(
            target=kill_one_midway, args=(client, folder, killed), daemon=True
        )
        killer.start()
        remote = mc.studies.run(LONGER, folder, scheduler=cluster.scheduler_address, device="cpu")
        assert killed and not psutil.pid_exists(killed[0])
    assert findings(remote) == findings(local)
    assert findings(mc.studies.run(LONGER, folder)) == findings(local)  # from the store


def test_a_scheduler_brings_its_own_workers(capsys):
    assert main(["study", "ravines", "--scheduler", "tcp://127.0.0.1:1", "--workers", "2"]) == 1
    assert "not both" in capsys.readouterr().err


def test_a_worker_of_another_version_is_refused():
    with pytest.raises(ValueError, match="the study needs 0.0.1"):
        mc.studies.cluster._conduct(None, None, "", None, "0.0.1")
