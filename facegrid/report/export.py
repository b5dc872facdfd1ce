"""A report's plots as PDF and SVG, and its tables as CSV and LaTeX, for a paper."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path

from facegrid.databases.table_writing import write_table
from facegrid.report.charts import Chart
from facegrid.report.earlier_files import exported_files, keeping_earlier, move_aside
from facegrid.report.findings import Findings, file_names
from facegrid.report.group_tables import HeatMap
from facegrid.report.latex import latex
from facegrid.report.problems import mislabelled_table, problem_tables
from facegrid.report.sections import sections
from facegrid.report.summary import summarise
from facegrid.report.tables import Cell, Number, ResultTable

_Plots = dict[str, tuple[Chart | HeatMap, Mapping[str, str]]]  # by name, each with its methods' colours


def export(findings: Findings, folder: Path) -> None:
    """Write a job's tables and plots into `folder`/tables and `folder`/plots, and move other ones aside."""
    from facegrid.report.plots import save_plot

    tables, plots = _tables_and_plots(findings)
    table_paths = _paths(tables, folder / "tables", "csv", "tex")
    plot_paths = _paths(plots, folder / "plots", "pdf", "svg")
    written = [*chain(*table_paths.values(), *plot_paths.values())]
    move_aside(folder, [path for path in exported_files(folder) if path not in written])
    with keeping_earlier(folder, written):
        for name, paths in table_paths.items():
            _write_table(tables[name], *paths)
        for name, paths in plot_paths.items():
            save_plot(*plots[name], paths)


def export_tables(findings: Findings, folder: Path) -> None:
    """Write only a job's tables, into `folder`/tables."""
    tables, _ = _tables_and_plots(findings)
    table_paths = _paths(tables, folder / "tables", "csv", "tex")
    with keeping_earlier(folder, chain(*table_paths.values())):
        for name, paths in table_paths.items():
            _write_table(tables[name], *paths)


def _tables_and_plots(findings: Findings) -> tuple[dict[str, ResultTable], _Plots]:
    general = [*summarise(findings.metrics).tables, mislabelled_table(findings.metrics), *problem_tables(findings)]
    tables = {table.name: table for table in general if table.rows}
    plots: _Plots = {}
    for section in sections(findings, complete=True):
        prefix = f"{section.name}." if section.name else ""
        own_tables = list(section.tables)
        own_plots: list[Chart | HeatMap] = list(section.charts)
        for detail in section.details:
            own_tables += detail.tables
            own_plots += detail.heat_maps
        tables |= {prefix + table.name: table for table in own_tables}
        plots |= {prefix + plot.name: (plot, section.colours) for plot in own_plots}
    return tables, plots


def _paths(names: Iterable[str], folder: Path, *suffixes: str) -> dict[str, list[Path]]:
    """Make the folder, and return each name's files in it."""
    folder.mkdir(parents=True, exist_ok=True)
    return {name: [folder / f"{file}.{suffix}" for suffix in suffixes] for name, file in file_names(names).items()}


def _write_table(table: ResultTable, csv_path: Path, latex_path: Path) -> None:
    _write_csv(table, csv_path)
    latex_path.write_text(latex(table), encoding="utf-8", errors="backslashreplace")


def _write_csv(table: ResultTable, path: Path) -> None:
    """Intervals, and whether a figure is reliable, get columns of their own, so that numbers stay numbers."""
    columns: list[tuple[str, list[str]]] = []
    for position, heading in enumerate(table.header):
        columns += _split(heading, table.column(position))
    write_table(path, [heading for heading, _ in columns], zip(*(cells for _, cells in columns), strict=True))


def _split(name: str, cells: list[Cell]) -> Iterator[tuple[str, list[str]]]:
    figures = [cell for cell in cells if isinstance(cell, Number)]
    if not figures:
        yield name, [str(cell) for cell in cells]
        return

    def number(figure: Number, value: float | None) -> str:
        return "" if value is None else f"{value * (100 if figure.is_share else 1):.12g}"

    name += ", %" if any(figure.is_share and figure.value is not None for figure in figures) else ""
    yield name, [number(figure, figure.value) for figure in figures]
    if any(figure.deviation is not None for figure in figures):
        yield f"{name} (standard deviation)", [number(figure, figure.deviation) for figure in figures]
    if any(figure.interval for figure in figures):
        for end, label in enumerate(["low", "high"]):
            yield f"{name} ({label})", [number(each, each.interval[end] if each.interval else None) for each in figures]
    if not all(figure.reliable for figure in figures):
        yield f"{name} (reliable)", ["yes" if figure.reliable else "no" for figure in figures]
