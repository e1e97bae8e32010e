"""Refusing a job that cannot fit in memory, before it starts."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from engine.contract import Entry
from engine.errors import InputError

_LIBRARIES_GB = 0.5
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def needed_gb(entry: Entry, rows: int) -> float:
    """A rough figure for the peak memory of one fit."""
    return _LIBRARIES_GB + entry.kb_per_row * rows / 1e6


def limit_gb() -> float:
    """``WHERELAB_MEMORY_GB`` if set, or the least of the machine's and its container's memory."""
    if named := os.environ.get("WHERELAB_MEMORY_GB"):
        try:
            return float(named)
        except ValueError:
            raise InputError(f"WHERELAB_MEMORY_GB must be a number, not {named!r}") from None
    if sys.platform == "win32":
        import psutil

        return psutil.virtual_memory().total / 1e9
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # no container, or "max"
            limits.append(int(Path(path).read_text()))
    return min(limits) / 1e9


def require_room(entry: Entry, rows: int) -> None:
    """Raise unless the fit should fit."""
    if (needed := needed_gb(entry, rows)) > (limit := limit_gb()):
        raise InputError(
            f"{entry.name} on {rows:,} rows needs about {needed:.1f} GB of memory and there is "
            f"{limit:.1f} GB; use fewer rows or a lighter model, or raise WHERELAB_MEMORY_GB"
        )
