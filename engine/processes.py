"""Starting one of this installation's modules in a new process."""

import os
import sys
from pathlib import Path


def module_process(module: str, *arguments: str) -> tuple[list[str], dict[str, str]]:
    """The command and environment. A ``dashboard.py`` in the current folder is never imported."""
    root = str(Path(__file__).parents[1])
    path = os.pathsep.join(filter(None, [root, os.environ.get("PYTHONPATH")]))
    return [sys.executable, "-P", "-m", module, *arguments], {**os.environ, "PYTHONPATH": path}
