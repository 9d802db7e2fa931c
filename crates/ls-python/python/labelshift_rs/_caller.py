"""Raising a warning at the user's own line."""

import inspect
import traceback
import warnings


def warn_caller(note: Warning) -> None:
    """Python shows a warning once for each line, so one that named a line of ours would be lost on a second call."""
    modules = (frame.f_globals.get("__package__") for frame, _ in traceback.walk_stack(inspect.currentframe()))
    level = next((level for level, package in enumerate(modules, 1) if package != __package__), 1)
    warnings.warn(note, stacklevel=level)
