import shutil
from pathlib import Path

import optuna
from optuna.storages.journal import JournalFileBackend

from bandit_hpo import KernelUCBSampler
from bandit_hpo.samplers.trials import TrialLog, intended_params


def test_a_study_with_version_1_notes_is_understood(tmp_path):
    """Its trials completed, failed, were interrupted, and are running with `kind` not yet asked for."""
    path = shutil.copy(Path(__file__).parent / "samples/notes-v1.journal", tmp_path)
    storage = optuna.storages.JournalStorage(JournalFileBackend(path))
    study = optuna.load_study(study_name="sample", storage=storage, sampler=KernelUCBSampler())
    log = TrialLog(study)
    log.read(study.trials)
    assert [trial.number for trial in log.finished] == [0, 1]
    assert not log.history().inherited.any()
    assert intended_params(study.trials[3]).keys() == {"x", "kind"}
