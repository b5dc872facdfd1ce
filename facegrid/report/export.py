"""A report's plots as PDF and SVG, and its tables as CSV and LaTeX, for a paper."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from facegrid.databases.table_writing import write_table
from facegrid.report import contents
from facegrid.report.charts import Chart
from facegrid.report.findings import Findings, file_names
from facegrid.report.published import published_table
from facegrid.report.tables import UNRELIABLE_NOTE, Cell, Figure, Table

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", '"': r"\textquotedbl{}"},
    **{"′": "$'$", "†": r"\textsuperscript{\dag}", "–": "--", "°": r"\textdegree{}", "…": r"\dots{}", "±": r"$\pm$"},
}


def export(findings: Findings, folder: Path) -> None:
    """Write `folder`/plots and `folder`/tables."""
    sections = contents.sections(findings, complete=True)
    tables = {table.name: table for table in (contents.headline(findings.metrics), *contents.problem_tables(findings))}
    tables |= {f"{each.name}.{table.name}": table for each in sections for table in (*each.rates(), *each.details())}
    if published := published_table(findings.metrics):
        tables[published.name] = published
    charts = {f"{each.name}.{chart.name}": (chart, each.colours) for each in sections for chart in each.charts()}
    for part in "plots", "tables":
        (folder / part).mkdir(parents=True, exist_ok=True)
    for name, file in file_names(name for name, table in tables.items() if table.rows).items():
        write_csv(tables[name], folder / "tables" / f"{file}.csv")
        (folder / "tables" / f"{file}.tex").write_text(latex(tables[name]), encoding="utf-8", errors="backslashreplace")
    for name, file in file_names(charts).items():
        draw(*charts[name], [folder / "plots" / f"{file}.{suffix}" for suffix in ("pdf", "svg")])


def write_csv(table: Table, path: Path) -> None:
    """Intervals, and whether a figure is reliable, get columns of their own, so that numbers stay numbers."""
    columns = [column for k, name in enumerate(table.header) for column in _split(name, [row[k] for row in table.rows])]
    write_table(path, [name for name, _ in columns], zip(*(cells for _, cells in columns), strict=True))


def _split(name: str, cells: list[Cell]) -> Iterator[tuple[str, list[str]]]:
    figures = [cell for cell in cells if isinstance(cell, Figure)]
    if not figures:
        yield name, [str(cell) for cell in cells]
        return

    def number(figure: Figure, value: float | None) -> str:
        return "" if value is None else f"{value * (100 if figure.is_share else 1):.12g}"

    name += ", %" if any(figure.is_share and figure.value is not None for figure in figures) else ""
    yield name, [number(figure, figure.value) for figure in figures]
    if any(figure.spread is not None for figure in figures):
        yield f"{name} (standard deviation)", [number(figure, figure.spread) for figure in figures]
    if any(figure.interval for figure in figures):
        for end, label in enumerate(["low", "high"]):
            yield f"{name} ({label})", [number(each, each.interval[end] if each.interval else None) for each in figures]
    if not all(figure.reliable for figure in figures):
        yield f"{name} (reliable)", ["yes" if figure.reliable else "no" for figure in figures]


def latex(table: Table) -> str:
    """A tabular, which needs the booktabs package."""

    def escaped(text: str) -> str:
        return re.sub(r"[\x00-\x20]+", " ", text).translate(str.maketrans(_LATEX))

    def written(cell: Cell) -> str:
        if isinstance(cell, str):
            return escaped(cell)
        text = rf"\textbf{{{escaped(cell.text)}}}" if cell.best else escaped(cell.text)
        return rf"{text} {{\scriptsize ({escaped(cell.interval_text)})}}" if cell.interval else text

    def line(cells: list[Cell] | list[str]) -> str:
        return "{}" + " & ".join(map(written, cells)) + r" \\"  # the braces keep "(" from being read as an argument

    columns = "".join("r" if table.is_numeric(k) else "l" for k in range(len(table.header)))
    note = (
        [rf"\multicolumn{{{len(columns)}}}{{l}}{{\scriptsize {escaped(UNRELIABLE_NOTE)}}}"]
        if table.has_unreliable
        else []
    )
    body = [r"\toprule", line(table.header), r"\midrule", *map(line, table.rows), r"\bottomrule", *note]
    return "\n".join([rf"\begin{{tabular}}{{{columns}}}", *body, r"\end{tabular}", ""])


def draw(chart: Chart, colours: Mapping[str, str], paths: list[Path]) -> None:
    import matplotlib
    from matplotlib.figure import Figure as Canvas

    # Journals refuse Type 3 fonts; and a "$" in a method's name is no formula.
    with matplotlib.rc_context(
        {"pdf.fonttype": 42, "font.size": 9, "text.parse_math": False, "svg.hashsalt": "facegrid"}
    ):
        canvas = Canvas(figsize=(4.8, 3.6))
        axes = canvas.add_axes((0.15, 0.13, 0.8, 0.79))
        entries = {}
        for line in chart.lines:
            x, y = chart.x.place(line.x), chart.y.place(line.y)
            (entries[line.method],) = axes.plot(x, y, "--" if line.dashed else "-", color=colours[line.method], lw=1.3)
        handles: list[matplotlib.artist.Artist] = list(entries.values())
        names = list(entries)
        if chart.doubtful_below and chart.doubtful_below > chart.x.low:
            handles.append(axes.axvspan(0, chart.x.place([chart.doubtful_below])[0], color="#fbf1dc", zorder=0))
            names.append("too few impostor trials")
        for axis, drawn in (chart.x, axes.xaxis), (chart.y, axes.yaxis):
            drawn.set_ticks(axis.place(list(axis.ticks)), list(axis.ticks.values()))
            drawn.set_label_text(axis.label)
        axes.set(xlim=(0, 1), ylim=(-0.005, 1.005), title=chart.title)
        axes.grid(color="#dde2e8")
        axes.legend(handles, names, fontsize=7)
        for path in paths:
            canvas.savefig(path, metadata={"CreationDate" if path.suffix == ".pdf" else "Date": None})
