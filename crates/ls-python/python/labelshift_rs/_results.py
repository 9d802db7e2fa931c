"""What an experiment finds."""

import html
import os
from functools import cached_property
from pathlib import Path
from typing import Any

from . import _core


class Results:
    """Every cell of an experiment, and the reports on them, as ``labelshift eval`` writes them."""

    def __init__(self, results: _core.Results) -> None:
        self._results = results

    @cached_property
    def frame(self) -> Any:
        """The DataFrame of ``results.csv``: a row for each data set, split, method and batch. A cell that
        failed has one row, whose ``failure`` says why."""
        import pandas as pd

        counts = dict.fromkeys(["split", "batch", "rows"], "Int64")
        return pd.DataFrame(dict(self._results.columns())).astype(counts)

    @property
    def summary(self) -> Any:
        """The report's first table, as a DataFrame of text: the mean errors, and the mean ranks."""
        import pandas as pd

        header, *rows = self._results.summary_table()
        return pd.DataFrame([row[1:] for row in rows], pd.Index([row[0] for row in rows], name=header[0]), header[1:])

    @property
    def warnings(self) -> list[str]:
        """Failures, heavy reuse of a pool, and the methods' warnings with their counts."""
        return self._results.warnings()

    def markdown(self) -> str:
        """The tables, warnings and settings."""
        return self._results.markdown()

    def latex(self) -> str:
        """The tables. They need the ``booktabs`` package."""
        return self._results.latex()

    def html(self) -> str:
        """One self-contained page with the tables and plots."""
        return self._results.html()

    def figures(self) -> dict[str, str]:
        """The text of each figure's SVG file, by the file's name."""
        return dict(self._results.figures())

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes ``results.csv``, ``summary.md``, ``tables.tex``, ``report.html`` and ``figures/``."""
        Path(folder, "figures").mkdir(parents=True, exist_ok=True)
        self._results.write_table(Path(folder, "results.csv"))
        for name, page in [("summary.md", self.markdown), ("tables.tex", self.latex), ("report.html", self.html)]:
            _core.write_whole(Path(folder, name), page().encode())
        for name, svg in self.figures().items():
            _core.write_whole(Path(folder, "figures", name), svg.encode())

    def _notes(self) -> list[str]:
        return [*filter(None, [self._results.summary_note()]), *self.warnings]

    def __repr__(self) -> str:
        return "\n".join([self.summary.to_string(), *self._notes()])

    def _repr_html_(self) -> str:
        notes = "".join(f"<li>{html.escape(warning)}</li>" for warning in self._notes())
        return f"{self.summary.to_html()}<ul>{notes}</ul>"
