"""What the parts measured and where, and the JSON file that carries it to another machine."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from tables import Table


@dataclass(frozen=True)
class Result:
    machine: str
    tables: list[Table]


# By the name of the part.
Results = dict[str, Result]


def save(results: Results, path: Path) -> None:
    """Replaces the file in one step, so that a run that is cut off leaves it whole."""
    partial = path.with_name(f"{path.name}.partial")
    partial.write_text(json.dumps({name: asdict(result) for name, result in results.items()}, indent=1))
    partial.replace(path)


def load(path: Path) -> Results:
    return {name: Result(**fields) for name, fields in json.loads(path.read_text()).items()}
