"""Tables of figures, as the benchmarks return them and as Markdown."""

import re

Row = list[str]
# The first row is the header. A cell's first number is the figure that a chart shows.
Table = list[Row]


def figure(value: float) -> str:
    """With at least three significant digits, down to 0.1."""
    decimals = sum(value < bound for bound in (0.9995, 9.995, 99.95))
    return f"{value:,.{decimals}f}"


def number_in(cell: str) -> float | None:
    found = re.match(r"\d[\d,]*(\.\d+)?", cell)
    return float(found[0].replace(",", "")) if found else None


def of_columns(corner: str, columns: dict[str, dict[str, str]]) -> Table:
    """Rows stand in the order of their first mention, and a column that lacks one has an empty cell."""
    names = dict.fromkeys(name for column in columns.values() for name in column)
    rows = [[name, *(column.get(name, "") for column in columns.values())] for name in names]
    return [[corner, *columns], *rows]


def markdown(table: Table) -> str:
    header, *rows = ("|" + "".join(f" {cell} |" if cell else " |" for cell in row) for row in table)
    return "\n".join([header, "|" + "---|" * len(table[0]), *rows])


def parse(text: str) -> Table:
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines())
    return [header, *rows]
