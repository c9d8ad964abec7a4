"""A batch on a real Dask cluster."""

import pytest

from tests.support.agent_runs import agent_run, variables
from tests.support.cluster import cluster, kill_when_busy

pytestmark = pytest.mark.long


def test_a_lost_workers_run_is_made_again_and_counted_once(tmp_path):
    (tmp_path / "agent.sh").write_text("echo the script arrived")
    with cluster(tmp_path, env=variables()) as (address, [_, lost, _]):
        kill_when_busy(lost, lost)
        batch = agent_run(tmp_path, "--command=sh agent.sh", "--runs=2", "--scheduler", address)
        assert lost.poll() == -9
    assert (batch.status, sorted(it["run"] for it in batch.records)) == (0, [1, 2]), batch.output
    for record in batch.records:
        assert (record["scores"]["build"], record["rounds"][0]["transcript"].strip()) == (0, "the script arrived")
    assert agent_run(tmp_path, "--command=sh agent.sh", "--runs=2").output.count("already in") == 2
