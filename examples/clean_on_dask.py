"""Clean a corpus on a Dask cluster, which takes `pip install "dask[distributed]"`.

Only this process reads and writes files. Each worker needs fluinad-monitor installed.
"""

import argparse

import joblib
from dask.distributed import Client, LocalCluster

import fluinad_monitor as fluinad

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("source", "target", "output"):
        parser.add_argument(name)
    parser.add_argument("--scheduler", help="its address; by default two workers on this machine")
    args = parser.parse_args()

    cluster = args.scheduler or LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with Client(cluster), joblib.parallel_config(backend="dask"):
        cleaned = fluinad.clean(args.source, args.target, args.output, jobs=-1)
    print(f"kept {cleaned.kept} pairs, removed {cleaned.removed}")
