"""Extracts on a Ray cluster of two nodes, and kills a worker within a shard: two_nodes.py IMAGES MODEL

test_cluster.py runs this in a network namespace of its own, since Ray probes the network as it starts.
"""

import json
import os
import signal
import socket
import sys
import threading
import time
from pathlib import Path

assert [name for _, name in socket.if_nameindex()] == ["lo"], "this must run in a network namespace with only loopback"
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"

import gaussid  # noqa: E402
import ray  # noqa: E402
from ray.cluster_utils import Cluster  # noqa: E402


def writers():
    """The processes of this namespace that hold a shard's journal, in which a batch is recorded already."""
    for link in Path("/proc").glob("[0-9]*/fd/*"):
        try:
            if link.readlink().name == "journal" and link.stat().st_size > 0:
                yield int(link.parts[2])
        except OSError:
            continue


def kill_a_worker(nodes):
    """Once both nodes have been at work."""
    while True:
        for worker in writers():
            raylet = Path(f"/proc/{worker}/stat").read_text().rpartition(")")[2].split()[1]
            nodes.add(raylet)
            if len(nodes) == 2:
                os.kill(worker, signal.SIGKILL)
                return
        time.sleep(0.01)


def main(images, model):
    cluster = Cluster()
    for _ in range(2):
        cluster.add_node(
            num_cpus=1, num_gpus=1, object_store_memory=100 << 20, include_dashboard=False, node_ip_address="127.0.0.1"
        )
    ray.init(cluster.address, _node_ip_address="127.0.0.1")
    ray.data.DataContext.get_current().wait_for_min_actors_s = 300  # Or one node might do it all.
    nodes = set()
    threading.Thread(target=kill_a_worker, args=(nodes,), daemon=True).start()
    first = gaussid.cluster.extract(images, output="shards", model=model, shards=4, device="cpu")

    Path("shards/part-00002-of-00004").rename("lost")
    second = gaussid.cluster.extract(images, output="shards", model=model, shards=4, device="cpu", skip_finished=True)

    # Its actors ask for the nodes' GPUs, which Ray only counts, and hides from gaussid.
    exec(Path("example.py").read_text(), {})
    Path("outcome.json").write_text(json.dumps({"nodes": len(nodes), "first": first, "second": second}))
    ray.shutdown()
    cluster.shutdown()


if __name__ == "__main__":
    main(*sys.argv[1:])
