"""A model as one safetensors file: tensors, and a description in JSON."""

import datetime
import re
from collections.abc import Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import safetensors
import safetensors.torch
import torch

from bandit_hpo.files import JsonFormat, StrPath
from bandit_hpo.forecast.bands import Bands
from bandit_hpo.forecast.ensemble import Ensemble
from bandit_hpo.forecast.examples import INPUT_LIMIT
from bandit_hpo.forecast.faults import FaultLimits
from bandit_hpo.forecast.kernel_ridge import KernelRidge
from bandit_hpo.forecast.member import Member, Scaling
from bandit_hpo.forecast.protocol import Shapes
from bandit_hpo.forecast.ridge import SlotRidge
from bandit_hpo.forecast.space import Recipe
from bandit_hpo.forecast.task import Task

MODEL_FORMAT = JsonFormat("bandit-hpo/forecast-model", 3)
METADATA_KEY = "bandit-hpo"
#: The model's name in the folder of a run.
MODEL = "model.safetensors"

Tensors = dict[str, torch.Tensor]


def dumps(model: Mapping[str, Any]) -> bytes:
    """The file for the fields of a `Forecaster`."""
    ensemble, task = model["ensemble"], asdict(model["task"])
    description = {
        "step_seconds": task.pop("step").total_seconds(),
        **task,
        "issue_time": f"{task['issue_time']:%H:%M}",
        "trained_until": model["trained_until"].isoformat(),
        **{name: model[name] for name in ("training_days", "saw_negative_load", "inputs", "ranges")},
        "ridge_share": ensemble.ridge_share,
        "members": [{"recipe": asdict(m.recipe), "shapes": asdict(m.shapes)} for m in ensemble.members],
    }
    # Copies, since safetensors refuses tensors that share memory, as a plugin's tied weights would.
    weights = torch.nn.ModuleList(ensemble.members).state_dict(prefix="members.")
    tensors = {name: tensor.contiguous().clone() for name, tensor in weights.items()}
    for part, arrays in {"bands": model["bands"], "ridge": ensemble.ridge}.items():
        if arrays is not None:
            tensors |= {f"{part}.{name}": torch.tensor(array) for name, array in vars(arrays).items()}
    metadata = {METADATA_KEY: MODEL_FORMAT.dumps(description)}
    return safetensors.torch.save(tensors, metadata=metadata)


def read(path: StrPath) -> dict[str, Any]:
    """The fields of a `Forecaster`, from a file of this version or an earlier one."""
    path = Path(path, MODEL) if Path(path).is_dir() else Path(path)
    try:
        # From bytes, since tensors mapped from the file would change with it.
        tensors = safetensors.torch.load(path.read_bytes())
        with safetensors.safe_open(path, framework="numpy") as file:
            stored = MODEL_FORMAT.loads((file.metadata() or {}).get(METADATA_KEY, ""), source=path)
        return _build(*(_from_version_1(stored, tensors) if stored["version"] == 1 else (stored, tensors)))
    except (safetensors.SafetensorError, KeyError, TypeError, RuntimeError) as error:
        raise ValueError(f"{path} is damaged, or is not a {MODEL_FORMAT.name} file") from error


def _build(stored: dict[str, Any], tensors: Tensors) -> dict[str, Any]:
    def part(prefix: str) -> Tensors:
        return {name.removeprefix(prefix): t for name, t in tensors.items() if name.startswith(prefix)}

    members = tuple(Member(Recipe(**m["recipe"]), Shapes(**m["shapes"])) for m in stored["members"])
    torch.nn.ModuleList(members).load_state_dict(part("members."))
    ridge, bands = ({name: t.numpy() for name, t in part(prefix).items()} for prefix in ("ridge.", "bands."))
    regression = KernelRidge if "landmarks" in ridge else SlotRidge
    task: dict[str, Any] = stored | {
        "step": pd.Timedelta(seconds=stored["step_seconds"]),
        "issue_time": datetime.time.fromisoformat(stored["issue_time"]),
        **{name: tuple(stored[name]) for name in ("known_ahead", "past_only", "holidays")},
        "faults": stored["faults"] and FaultLimits(**stored["faults"]),
        "precedents": tuple(stored.get("precedents", ())),
    }
    return {
        "task": Task(**{field.name: task[field.name] for field in fields(Task)}),
        "trained_until": datetime.date.fromisoformat(stored["trained_until"]),
        "training_days": stored["training_days"],
        "saw_negative_load": stored["saw_negative_load"],
        "inputs": tuple(stored["inputs"]),
        "ranges": {name: tuple(span) for name, span in stored["ranges"].items()},
        "ensemble": Ensemble(
            members=members, ridge=regression(**ridge) if ridge else None, ridge_share=stored["ridge_share"]
        ),
        "bands": Bands(**bands),
    }


def _from_version_1(stored: dict[str, Any], tensors: Tensors) -> tuple[dict[str, Any], Tensors]:
    """Version 1 had residual MLPs alone, issued at midnight, with no masking, ridge or correction."""
    members, quantiles = [], tensors.pop("error_quantiles")[None]
    renamed = {"bands.quantiles": quantiles, "bands.sizes": torch.tensor(np.ones((1, 24)))}
    for number, sizes in enumerate(network["sizes"] for network in stored["networks"]):
        settings = {"width": sizes["width"], "depth": sizes["depth"]}
        shapes = {"n_features": sizes["n_inputs"], "n_past": 1, "n_ahead": 1, "n_slots": sizes["n_slots"]}
        members.append(
            {"recipe": {"network": "mlp", "settings": settings, "training": {}, "seed": 0}, "shapes": shapes}
        )
        renamed[f"members.{number}.features.limit"] = torch.full((sizes["n_inputs"],), INPUT_LIMIT)
        # The MLP reads no sequence, so a gain of zero serves for all their columns.
        for sequence in ("past", "ahead"):
            renamed |= Scaling(1).state_dict(prefix=f"members.{number}.{sequence}.")
    for name, tensor in tensors.items():
        name = name.replace("networks.", "members.").replace("input_", "features.")
        renamed[re.sub(r"\b(embed|gates|mixers|shared_head|slot_heads)\b", r"network.\1", name)] = tensor
    added = {
        "issue_time": "00:00",
        "horizon": 1,
        "known_ahead": ["temperature"] if "temperature" in stored["inputs"] else [],
        "past_only": [],
        "holidays": [],
        "faults": None,
        "training_days": 0,
        "ranges": {},
        "ridge_share": 0.0,
        "members": members,
    }
    return stored | added, renamed
