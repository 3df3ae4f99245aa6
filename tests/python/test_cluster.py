import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import gaussid
import numpy as np
import program
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pages import examples

# No network but loopback, and no process outlives the script.
ISOLATED = ["unshare", "--user", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]


@pytest.fixture
def job(figures, people):
    """The files that docs/clusters.md names."""
    program.write_table("images.csv", ["path", "identity", "camera"], zip(*people))
    gaussid.train(figures).save("model.safetensors")
    Path("query").symlink_to(figures)


def test_two_ray_nodes_equal_one_machine_though_a_worker_is_killed(job, people):
    if subprocess.run([*ISOLATED, "true"], check=False).returncode != 0:
        pytest.skip("this system allows no network namespace")
    program.write_table("many.csv", ["path", "identity", "camera"], list(zip(*people)) * 60)
    Path("example.py").write_text("".join(examples("docs/clusters.md", "python")))
    script = [sys.executable, Path(__file__).with_name("two_nodes.py"), "many.csv", "model.safetensors"]
    with tempfile.TemporaryDirectory() as short:  # Ray's sockets need short paths.
        subprocess.run(
            [*ISOLATED, "sh", "-c", 'PATH=$PATH:/usr/sbin ip link set lo up && "$@"', "sh", *script],
            env=os.environ | {"RAY_TMPDIR": short, "RAY_USAGE_STATS_ENABLED": "0"},
            check=True,
            timeout=600,
        )
    outcome = json.loads(Path("outcome.json").read_text())
    assert outcome["nodes"] == 2
    assert outcome["first"]["rows"] == 5760
    assert any(shard["resumed"] > 0 for shard in outcome["first"]["shards"])
    assert [Path(shard["output"]).name for shard in outcome["second"]["shards"]] == ["part-00002-of-00004"]

    program.gaussid("extract", "many.csv", "--model", "model.safetensors", "-o", "whole", "--device", "cpu")
    assert_array_equal(gaussid.extract("shards"), np.load("whole/features.npy"))
    assert gaussid.list_images("shards") == gaussid.list_images("whole")
    assert program.result("info", "shards")["images"] == 5760
    assert_array_equal(gaussid.extract("vectors"), np.load("whole/features.npy")[:96])


def test_the_slurm_script_writes_shards_that_are_one_input(job):
    (script,) = examples("docs/clusters.md", "bash")
    slurm = {"PATH": f"{Path(program.PROGRAM).parent}:{os.environ['PATH']}", "SLURM_CPUS_PER_TASK": "1"}
    assert "#SBATCH --array=0-15\n" in script
    for task in range(16):
        subprocess.run(["bash", "-ec", script], env=os.environ | slurm | {"SLURM_ARRAY_TASK_ID": str(task)}, check=True)
    whole = gaussid.load_model("model.safetensors").embed("images.csv")
    assert_allclose(gaussid.extract("vectors"), whole, atol=1e-4)


def test_a_folder_with_other_contents_is_left_alone(figures):
    Path("out/part-00000-of-00003").mkdir(parents=True)
    with pytest.raises(gaussid.Error, match="not one of 2 shards"):
        gaussid.cluster.extract(figures, output="out", shards=2)


@pytest.mark.parametrize(
    ("nodes", "may_use_gpus", "cores", "expected"),
    [
        ([{"CPU": 64, "GPU": 4}, {"CPU": 8}], True, None, (1, 16, 4)),
        ([{"CPU": 64, "GPU": 4}, {"CPU": 8}], False, None, (0, 8, 9)),
        ([{}, {"CPU": 4}, {"CPU": 16}], True, None, (0, 4, 5)),
        ([{"CPU": 64, "GPU": 4}], True, 32, (1, 32, 2)),
    ],
)
def test_actors_fill_the_nodes(nodes, may_use_gpus, cores, expected):
    assert gaussid.cluster._share(nodes, may_use_gpus, cores) == expected
