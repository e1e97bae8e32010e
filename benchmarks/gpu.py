"""CPU and GPU side by side for every torch model, on the simulated samples.

    python -m benchmarks.gpu [--device cuda:1] [--models gcn cfm]

Rounding differs between devices and training amplifies it, so a second seed on the CPU is shown as
the yardstick for agreement. ``--device cpu`` checks the command itself where there is no GPU.
"""

import argparse
import sys
from typing import Any

import numpy as np
import torch

import engine
from benchmarks.common import empty_store, print_table
from engine.contract import Entry
from engine.geo.distance import haversine_km
from engine.learn.device import choose_device
from engine.runs.registry import MODELS
from engine.runs.store import Run

SAMPLES = {"users": "simulated-users", "addresses": "simulated-city"}
SAME_KM = {"users": 10.0, "addresses": 0.1}
NETWORKS = [name for name, entry in MODELS.items() if "layers" in entry.offers]


def fresh_run(entry: Entry, device: str, seed: int = 0) -> Run:
    """Train with only the sample and its views cached, and read the result into memory."""
    with empty_store():
        sample = engine.load(SAMPLES[entry.task])
        if entry.task == "users":
            engine.train(sample, "sgc")
        run = engine.train(sample, entry.name, device=device, seed=seed)
        run.predictions  # noqa: B018
    return run


def agreement(first: Run, second: Run, within_km: float) -> str:
    """The share of test rows that two runs put in the same place."""
    a, b = (run.predictions.query("split == 'test'") for run in (first, second))
    return f"{np.mean(haversine_km(a['lat'], a['lon'], b['lat'], b['lon']) <= within_km):.0%}"


def compare(entry: Entry, device: str) -> dict[str, Any]:
    """One model's row of the table. The second seed runs first and pays for the imports."""
    other, cpu, gpu = fresh_run(entry, "cpu", 1), fresh_run(entry, "cpu"), fresh_run(entry, device)
    medians = [f"{run.metrics['test']['median_km']:.3g}" for run in (cpu, gpu, other)]
    return {
        "model": entry.name,
        "trained on": gpu.facts["device"],
        "CPU s": f"{cpu.fit_seconds:.1f}",
        "device s": f"{gpu.fit_seconds:.1f}",
        "speed-up": f"{cpu.fit_seconds / gpu.fit_seconds:.1f}×",
        "median km: CPU / device / other seed": " / ".join(medians),
        "same place: device": agreement(cpu, gpu, SAME_KM[entry.task]),
        "same place: other seed": agreement(cpu, other, SAME_KM[entry.task]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--models", nargs="+", default=NETWORKS, choices=NETWORKS)
    given = parser.parse_args()
    try:
        device = choose_device(given.device)
    except engine.InputError as error:
        sys.exit(f"There is no GPU to compare with, so nothing was measured: {error}.")
    warm = torch.ones(8, 8, device=device, requires_grad=True)
    (warm @ warm).sum().backward()
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else "the CPU again (no GPU)"
    print(f"torch {torch.__version__}: {torch.get_num_threads()} CPU threads against {name}\n")
    print_table([compare(MODELS[model], str(device)) for model in given.models])


if __name__ == "__main__":
    main()
