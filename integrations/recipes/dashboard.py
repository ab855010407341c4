"""Serve a search with optuna-dashboard. `optuna-dashboard run.journal` does the same for a stored one."""

import json
import tempfile
import threading
import urllib.request
from pathlib import Path
from wsgiref.simple_server import make_server

import optuna_dashboard

from bandit_hpo import Float, tune
from bandit_hpo.tuner.storage import open_storage


def train(params):
    for epoch in range(1, 11):
        yield params["x"] ** 2 + 1 / epoch


with tempfile.TemporaryDirectory() as folder:
    journal = Path(folder, "run.journal")
    tune(train, {"x": Float(-5, 5)}, n_trials=20, storage=journal)
    with make_server("127.0.0.1", 0, optuna_dashboard.wsgi(open_storage(journal))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with urllib.request.urlopen(f"http://127.0.0.1:{server.server_port}/api/studies/0") as page:
            print("The dashboard lists", len(json.load(page)["trials"]), "trials")
        server.shutdown()
