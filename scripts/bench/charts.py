"""Bar charts of the performance page's tables, as SVG that depends on nothing but the figures."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import headlines
import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from results import Results
from tables import Row, Table, number_in

# The background is left clear, so these are of middle brightness: legible on white and on black.
INK, OURS, PEER, FLOOR = "#767f8a", "#2f81f7", "#d9822b", "#8c959f"
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "warpline",
    "font.size": 10,
    "font.sans-serif": ["DejaVu Sans"],
    "text.color": INK,
    "ytick.color": INK,
}
WIDTH, LINE = 9.0, 0.23

# For each panel: its title, the part, and the column of that part's first table.
KERNELS = [
    ("resize, hd", "resize-kernels", 1),
    ("resize, camera", "resize-kernels", 2),
    ("dct, 1024x1024", "dct-kernels", 1),
    ("dct, 1920x1080", "dct-kernels", 2),
]
JOBS = [
    ("dct: hd images a second", "dct-rates", 1),
    ("Gradients: hd images a second", "gradient-rates", 1),
    ("Spectra: hd images a second", "spectrum-rates", 1),
    ("Unwrapping: hd images a second", "unwrap-rates", 1),
    ("Aligning: hd images a second", "align-rates", 1),
    ("Fits a second, 50% inliers", "fits", 1),
    ("Fits a second, 15% inliers", "fits", 3),
]


@dataclass(frozen=True)
class Panel:
    title: str
    # The name and the cell of each bar.
    bars: list[tuple[str, str]]


def plain(text: str) -> str:
    return text.replace("`", "")


def color_of(name: str) -> str:
    return (
        OURS if name.startswith("warpline") else FLOOR if name.startswith(("The floor", "Writing")) else PEER
    )


def panel_of(title: str, table: Table, column: int) -> Panel:
    """Rows that count files, and empty cells, get no bar."""
    rows = [row for row in table[1:] if row[column] and not row[0].startswith("Files")]
    return Panel(title, [(row[0], row[column]) for row in rows])


def draw_bars(
    axes: Axes, places: list[float], cells: list[str], colors: list[str], height: float = 0.72
) -> None:
    bars = axes.barh(places, [number_in(cell) or 0 for cell in cells], height, color=colors)
    axes.bar_label(bars, [cell.partition(" ")[0] for cell in cells], padding=3, fontsize=9)


def frame(axes: Axes, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), map(plain, names))
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.set_xticks([])
    axes.margins(x=0.12)
    axes.tick_params(length=0)
    axes.spines[["top", "right", "bottom"]].set_visible(False)
    axes.spines["left"].set_color(INK)


def stacked(title: str, panels: list[Panel]) -> Figure:
    """Each panel has a linear scale of its own."""
    heights = [len(panel.bars) for panel in panels]
    chart = Figure((WIDTH, LINE * (sum(heights) + 1.7 * len(panels) + 2)), layout="constrained")
    chart.suptitle(title, fontweight="bold")
    grid = chart.subplots(len(panels), squeeze=False, height_ratios=heights)
    for axes, panel in zip(grid[:, 0], panels, strict=True):
        names, cells = map(list, zip(*panel.bars, strict=True))
        draw_bars(axes, list(range(len(names))), cells, list(map(color_of, names)))
        frame(axes, names)
        axes.set_title(plain(panel.title), loc="left", fontsize=10, fontweight="bold")
    return chart


def paired(title: str, header: Row, rows: list[Row]) -> Figure:
    """For rows of a case, its shape, warpline's multiple of the floor, and a peer's."""
    chart = Figure((WIDTH, LINE * (1.5 * len(rows) + 2)), layout="constrained")
    chart.suptitle(title, fontweight="bold")
    axes = chart.subplots()
    for column, offset, color in ((2, -0.21, OURS), (3, 0.21, PEER)):
        places = [index + offset for index in range(len(rows))]
        draw_bars(axes, places, [row[column] for row in rows], [color], height=0.4)
    frame(axes, [f"{row[0]}: {row[1]}" for row in rows])
    axes.legend([Patch(color=OURS), Patch(color=PEER)], header[2:], loc="lower right", frameon=False)
    return chart


def headline_panels(table: Table) -> list[Panel]:
    panels = []
    for job, *cells, peer in table[1:]:
        bars = zip([*table[0][1:3], f"{peer} on the CPU"], cells, strict=True)
        panels.append(Panel(job, [(name, cell) for name, cell in bars if cell]))
    return [panel for panel in panels if panel.bars]


def charts_of(results: Results) -> dict[str, Figure]:
    first = {name: result.tables[0] for name, result in results.items()}
    charts = {}
    if panels := headline_panels(headlines.table_of(results)):
        charts["headlines"] = stacked("Images a second (more is better)", panels)
    if table := first.get("resize-rates"):
        panels = [panel_of(title, table, column) for column, title in enumerate(table[0]) if column]
        charts["resize"] = stacked("resize, folder to folder: images a second (more is better)", panels)
    for name, title, wanted in (
        ("kernels", "Kernels: multiples of the floor (less is better)", KERNELS),
        ("jobs", "Other folder jobs, and fits (more is better)", JOBS),
    ):
        if panels := [panel_of(text, first[part], column) for text, part, column in wanted if part in first]:
            charts[name] = stacked(title, panels)
    if table := first.get("array-kernels"):
        charts["arrays"] = paired(
            "polar and tensor: multiples of the floor (less is better)", table[0], table[1:]
        )
    return charts


def write(results: Results, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    with matplotlib.rc_context(STYLE):
        for name, chart in charts_of(results).items():
            chart.savefig(folder / f"{name}.svg", transparent=True, metadata={"Date": None, "Creator": None})
