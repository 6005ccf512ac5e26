"""Shards under a real one-node Slurm, and under GNU parallel."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest
from conftest import BINARY, ROOT
from pictures import image, shard_of, tree

SCRIPTS = ROOT / "scripts/slurm"
NAMES = [f"{folder}/{number}.png" for folder in "ab" for number in range(12)]
JOB = ["resize", "in", "--size", "9x9", "--fit", "fill"]


def require(program):
    if not shutil.which(program, path=os.environ["PATH"] + ":/usr/sbin"):
        assert "WARPLINE_REQUIRE_CLUSTER" not in os.environ, f"there is no {program}"
        pytest.skip(f"no {program}; see scripts/setup cluster")


@pytest.fixture
def photos(inputs):
    for seed, name in enumerate(NAMES):
        (inputs / name).parent.mkdir(exist_ok=True)
        image(seed=seed).save(inputs / name)


@pytest.fixture
def slurm(tmp_path_factory):
    require("slurmctld")
    folder = tmp_path_factory.mktemp("slurm")
    subprocess.run([SCRIPTS / "local-cluster", "start", folder], check=True, timeout=100)
    yield {**os.environ, "SLURM_CONF": str(folder / "slurm.conf"), "WARPLINE": str(BINARY)}
    subprocess.run([SCRIPTS / "local-cluster", "stop", folder], check=True, timeout=150)


def listening_addresses(slurm):
    with open(slurm["SLURM_CONF"]) as lines:
        ports = [f"{int(line.split('=')[1]):04X}" for line in lines if "Port=" in line]
    with open("/proc/net/tcp") as lines:
        sockets = [(words[1], words[3]) for words in map(str.split, lines)]
    return [address[:8] for address, state in sockets if address[9:] in ports and state == "0A"]


@pytest.mark.slow
@pytest.mark.usefixtures("photos")
def test_an_array_job_does_all_and_resubmitted_tasks_redo_just_theirs(warpline, slurm, tmp_path, inputs, out):
    def submit(tasks, *arguments):
        command = ["sbatch", "--wait", f"--array={tasks}", SCRIPTS / "shards.sbatch", "4", *arguments]
        return subprocess.run(command, cwd=tmp_path, env=slurm, timeout=200).returncode

    def statuses():
        lines = [line for path in tmp_path.glob("report-*") for line in path.read_text().splitlines()]
        for path in tmp_path.glob("report-*"):
            path.unlink()
        return {record["input"][3:]: record["status"] for record in map(json.loads, lines)}

    assert [address[6:] for address in listening_addresses(slurm)] == ["7F", "7F"]
    job = [*JOB, "-o", "out", "--report", "report-{shard}"]
    broken = next(name for name in NAMES if shard_of(name, 4) == 2)
    whole = (inputs / broken).read_bytes()
    (inputs / broken).write_bytes(whole[:99])
    assert submit("0-3", *job) == 1
    assert statuses() == {name: "failed" if name == broken else "ok" for name in NAMES}

    (inputs / broken).write_bytes(whole)
    lost = {shard: next(name for name in NAMES if shard_of(name, 4) == shard) for shard in (0, 1)}
    for name in lost.values():
        (out / name).unlink()
    assert submit("1,2", *job) == 0
    assert statuses() == {
        name: "ok" if name in (broken, lost[1]) else "skipped"
        for name in NAMES
        if shard_of(name, 4) in (1, 2)
    }
    warpline.run(*JOB, "-o", "plain")
    (tmp_path / "plain" / lost[0]).unlink()
    assert tree(out, with_records=False) == tree(tmp_path / "plain")

    assert submit("0-3", *JOB, "-o", "rows.npy", "--stack") == 0
    assert sum(len(np.load(tmp_path / f"rows.{shard}-of-4.npy")) for shard in range(4)) == len(NAMES)


@pytest.mark.usefixtures("photos")
def test_gnu_parallel_runs_the_shards(warpline, tmp_path, out):
    require("parallel")
    command = ["parallel", "-j4", BINARY, *JOB, "-o", "out", "--resume", "--shard", "{}/4", ":::", *"0123"]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=100, stdin=subprocess.DEVNULL)
    warpline.run(*JOB, "-o", "plain")
    assert tree(out, with_records=False) == tree(tmp_path / "plain")
