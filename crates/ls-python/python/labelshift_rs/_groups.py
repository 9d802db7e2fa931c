"""The estimates of a target's groups, as a dict, a table and a figure."""

import json
from collections.abc import Mapping, Sequence
from html import escape
from itertools import repeat
from math import nan
from typing import Any

from . import _core
from ._estimate import Estimate, LabelShiftWarning
from ._reading import texts

_COMPARED = ["difference", "difference_lower", "difference_upper"]


class Estimates(dict[Any, Estimate]):
    """An estimate for each group, in the groups' order. A notebook shows their figure."""

    def __init__(
        self,
        estimates: Mapping[Any, Estimate],
        by: str = "group",
        positive: int | None = None,
        times: tuple[str | None, str | None] = (None, None),
        warnings: Sequence[str] = (),
    ) -> None:
        super().__init__(estimates)
        self._by, self._positive, self._times, self._warnings = by, positive, times, list(warnings)

    @property
    def frame(self) -> Any:
        """A DataFrame with a row for each group and class, as the command's ``--table`` writes it."""
        import pandas as pd

        rows = []
        for group, found in self.items():
            bounds, differences = _bounds(found) or repeat([nan] * 2), _differences(found) or repeat([nan] * 3)
            for name, share, ends, difference in zip(
                found.classes, found.target_prior, bounds, differences, strict=False
            ):
                rows.append((group, name, found.rows, share, *ends, *difference, _unknown(found)))
        frame = pd.DataFrame(rows, columns=["group", "class", "rows", "share", "lower", "upper", *_COMPARED, "unknown"])
        frame = frame if frame["difference"].notna().any() else frame.drop(columns=_COMPARED)
        return frame if frame["unknown"].any() else frame.drop(columns="unknown")

    def svg(self) -> str:
        """The figure of the shares and their intervals."""
        return self._rendered("svg")

    def html(self) -> str:
        """One self-contained page with the figure, the table and any warnings."""
        return self._rendered("html")

    def markdown(self) -> str:
        """The table."""
        return self._rendered("markdown")

    def latex(self) -> str:
        """The table. It needs the ``booktabs`` package."""
        return self._rendered("latex")

    def _repr_svg_(self) -> str:
        return self.svg()

    def _repr_html_(self) -> str:
        return f"{self.svg()}<ul>{''.join(f'<li>{escape(warning)}</li>' for warning in self._warnings)}</ul>"

    def _rendered(self, form: str) -> str:
        intervals = [found.interval for found in self.values() if found.interval]
        groups = [
            (
                name,
                (found.rows, found.labels.rows if found.labels else 0),
                list(found.target_prior),
                _bounds(found),
                _differences(found),
                _unknown(found),
            )
            for name, found in zip(texts(list(self), "by", False) if self else [], self.values(), strict=True)
        ]
        stated: dict[str, object] = {
            "classes": [str(name) for found in list(self.values())[:1] for name in found.classes],
            "positive": self._positive,
            "by": self._by,
            "times": self._times,
            "level": intervals[0].level if intervals else None,
            "is_biased": any(interval.covers == "sampling_noise" for interval in intervals),
            "groups": groups,
        }
        return _core.render_shares(stated, form, self._warnings)


def by_group(
    findings: "_core.Findings",
    estimates: Sequence[Estimate],
    groups: Mapping[str, Any],
    notes: Sequence[LabelShiftWarning],
    by: str,
    positive: int | None,
    times: tuple[str | None, str | None],
) -> Estimates:
    """The findings' estimates, each under the value that ``groups`` gives for its group's name."""
    keys = [groups[json.loads(report)["group"]] for report, _ in findings["reports"]]
    messages = [message for _, message in findings["warnings"]] + [str(note) for note in notes]
    return Estimates(dict(zip(keys, estimates, strict=True)), by, positive, times, messages)


def _bounds(found: Estimate) -> list[tuple[float, float]]:
    return list(zip(found.interval.lower, found.interval.upper, strict=True)) if found.interval else []


def _differences(found: Estimate) -> list[tuple[float, float, float]]:
    own = found.difference
    return list(zip(own.value, own.lower, own.upper, strict=True)) if own else []


def _unknown(found: Estimate) -> float:
    return found.unknown.value if found.unknown else 0.0
