"""Run trials on a Dask cluster. For a cluster that is already up, use `Client("tcp://scheduler:8786")`."""

from distributed import Client, LocalCluster

from bandit_hpo import Float, tune


def loss(params):
    return (params["x"] - 1) ** 2 + (params["y"] + 2) ** 2


if __name__ == "__main__":
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster, Client(cluster) as client:
        print(tune(loss, {"x": Float(-5, 5), "y": Float(-5, 5)}, n_trials=30, executor=client))
