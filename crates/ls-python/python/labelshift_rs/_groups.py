"""The estimates of a target's groups, as a dict, a table and a figure."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from . import _core
from ._estimate import Estimate
from ._reading import texts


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
            unknown = found.unknown.value if found.unknown else 0.0
            bounds = _bounds(found) or [(float("nan"), float("nan"))] * len(found.classes)
            for name, share, (lower, upper) in zip(found.classes, found.target_prior, bounds, strict=True):
                rows.append((group, name, found.rows, share, lower, upper, unknown))
        frame = pd.DataFrame(rows, columns=["group", "class", "rows", "share", "lower", "upper", "unknown"])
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
            (name, found.rows, list(found.target_prior), _bounds(found), found.unknown.value if found.unknown else 0.0)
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


def _bounds(found: Estimate) -> list[tuple[float, float]]:
    return list(zip(found.interval.lower, found.interval.upper, strict=True)) if found.interval else []
