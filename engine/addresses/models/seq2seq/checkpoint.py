"""Saving a half-finished training, so that it can go on as if it had never stopped."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, as_tensor, nn
from torch.amp import GradScaler
from torch.optim import Optimizer

from engine.cache import replacing

_FILE = "training.safetensors"


@dataclass
class Training:
    """All that changes as a network trains."""

    network: nn.Module
    optimisers: list[Optimizer]
    scaler: GradScaler
    step: int = 0
    losses: list[float] = field(default_factory=list)  # of the steps since the last check on dev
    history: list[dict[str, float]] = field(default_factory=list)
    best: dict[str, Tensor] = field(default_factory=dict)  # the weights that did best on dev

    def save(self, workspace: Path) -> None:
        """Replace the workspace's checkpoint in one step."""
        tensors = {f"now/{name}": value for name, value in self.network.state_dict().items()}
        tensors |= {f"best/{name}": value for name, value in self.best.items()}
        for number, optimiser in enumerate(self.optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                tensors |= {f"{number}/{index}/{k}": as_tensor(v) for k, v in state.items()}
        tensors = {name: value.cpu().contiguous() for name, value in tensors.items()}
        workspace.mkdir(parents=True, exist_ok=True)
        with replacing(workspace / _FILE) as scratch:
            progress = json.dumps([self.step, self.losses, self.history, self.scaler.state_dict()])
            try:
                save_file(tensors, scratch, {"progress": progress})
            except SafetensorError as error:  # its wrapper around a full disk
                raise OSError(str(error)) from error

    def resume(self, workspace: Path) -> None:
        """Go on from the workspace's checkpoint, if it has a whole one."""
        try:
            with safe_open(workspace / _FILE, "pt") as file:
                progress = json.loads(file.metadata()["progress"])
                tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        except (FileNotFoundError, SafetensorError):
            return

        def under(prefix: str) -> dict[str, Tensor]:
            return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}

        self.step, self.losses, self.history, scale = progress
        self.scaler.load_state_dict(self.scaler.state_dict() | scale)  # a CPU saves none
        self.network.load_state_dict(under("now/"))
        self.best = under("best/")
        for number, optimiser in enumerate(self.optimisers):
            whole = optimiser.state_dict()
            for name, value in under(f"{number}/").items():
                index, key = name.split("/")
                saved = value if value.is_floating_point() else value.item()  # a plain count
                whole["state"].setdefault(int(index), {})[key] = saved
            optimiser.load_state_dict(whole)
