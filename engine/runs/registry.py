"""Every model of both tasks."""

from engine.addresses.registry import ENTRIES as ADDRESS_ENTRIES
from engine.contract import Entry
from engine.errors import InputError
from engine.users.registry import ENTRIES as USER_ENTRIES

MODELS = {entry.name: entry for entry in (*USER_ENTRIES, *ADDRESS_ENTRIES)}


def models_for(task: str) -> list[Entry]:
    """A task's models, the default first."""
    return [entry for entry in MODELS.values() if entry.task == task]


def entry_for(name: str | None, task: str) -> Entry:
    """The model of that name, or the task's default."""
    fitting = models_for(task)
    entry = fitting[0] if name is None else MODELS.get(name.strip().lower())
    if entry and entry.task == task:
        return entry
    fault = f"model {name!r} locates {entry.task}" if entry else f"unknown model {name!r}"
    raise InputError(f"{fault}; for {task} choose from {', '.join(e.name for e in fitting)}")
