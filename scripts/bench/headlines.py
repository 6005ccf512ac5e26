"""The few figures that lead the performance page. They are picked from the parts' tables."""

from typing import NamedTuple

from results import Results
from tables import Table

GPU, CPU = "warpline `--device cuda`", "warpline `--device cpu`"


class Headline(NamedTuple):
    job: str
    part: str
    # For the GPU, the CPU and the peer: how a row and a column of the part's first table begin. Columns are
    # not counted, since a run without a GPU, or on fewer folders, leaves some out.
    places: list[tuple[str, str]]
    peer: str


def by_rows(job: str, part: str, column: str, peer_row: str, peer: str) -> Headline:
    return Headline(job, part, [(row, column) for row in (GPU, CPU, peer_row)], peer)


def of_formats(job: str, row: str) -> Headline:
    return Headline(job, "formats", [(row, column) for column in (GPU, CPU, "OpenCV")], "OpenCV")


HEADLINES = [
    by_rows("Resize hd JPEGs to 640x360", "resize-rates", "hd", "OpenCV", "OpenCV"),
    of_formats("Resize progressive hd JPEGs", "progressive hd"),
    of_formats("Resize hd PNGs to PNGs", "PNG hd"),
    by_rows("Resize mixed sizes and formats", "resize-rates", "mixed", "libvips `thumbnail`", "libvips"),
    Headline(
        "Load training batches of small JPEGs",
        "loader",
        [(row, "train") for row in ("`wl.Loader` on the GPU", "`wl.Loader` on the CPU", "torch")],
        "torch's `DataLoader`",
    ),
    by_rows("Audit hd JPEGs", "audit", "hd", "imagehash,", "imagehash"),
    by_rows("Align hd JPEGs to a reference", "align-rates", "Images a second", "OpenCV", "OpenCV"),
]


def table_of(results: Results) -> Table:
    """A figure that was not measured has an empty cell."""

    def cell(part: str, row_start: str, column_start: str) -> str:
        header, *rows = results[part].tables[0] if part in results else [[]]
        cells = (
            text
            for row in rows
            if row[0].startswith(row_start)
            for title, text in zip(header, row, strict=False)
            if title.startswith(column_start)
        )
        return next(cells, "")

    rows = [[one.job, *(cell(one.part, *place) for place in one.places), one.peer] for one in HEADLINES]
    return [
        ["Images a second", "warpline with a GPU", "warpline on the CPU", "A peer on the CPU", "The peer"],
        *rows,
    ]
