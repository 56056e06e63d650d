"""An Optuna study in SQLite, which goes on by itself wherever it finds study.db."""

import json
import time
from pathlib import Path

import optuna

TRIALS = 80


def objective(trial: optuna.Trial) -> float:
    rate = trial.suggest_float("rate", 1e-5, 1e-1, log=True)
    time.sleep(0.4)  # In place of training.
    loss = abs(rate - 3e-3)
    Path("trials").mkdir(exist_ok=True)
    Path(f"trials/{trial.number}.json").write_text(json.dumps({"rate": rate, "loss": loss}))
    return loss


study = optuna.create_study(study_name="rate", storage="sqlite:///study.db", load_if_exists=True)
enough = optuna.study.MaxTrialsCallback(TRIALS, states=(optuna.trial.TrialState.COMPLETE,))
study.optimize(objective, callbacks=[enough])
Path("best.json").write_text(json.dumps(study.best_params))
