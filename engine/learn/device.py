"""Choosing where torch computes."""

import torch

from engine.errors import InputError


def choose_device(name: str = "auto") -> torch.device:
    """The named device, checked; ``auto`` is CUDA where there is one and the CPU otherwise."""
    name = name.strip().lower()
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    kind, _, number = name.partition(":")
    if name == "cpu":
        return torch.device(name)
    if kind != "cuda" or not (number or "0").isdecimal():
        raise InputError(f"unknown device {name!r}; use auto, cpu, cuda or cuda:N")
    if int(number or 0) >= (count := torch.cuda.device_count()):
        raise InputError(f"device {name} is not available: torch sees {count} CUDA devices")
    return torch.device(name)
