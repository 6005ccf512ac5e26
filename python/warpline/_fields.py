"""Turns keywords into the text that the library's field tables read. No operation's option is named here."""

import difflib
import keyword
import numbers
import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, NoReturn

import numpy as np

from . import _core
from ._errors import UsageError

Texts = list[tuple[str, bytes]]


class Field(NamedTuple):
    """One option, as `OptionField` in lib/core/fields.h describes it."""

    name: str
    type: str
    help: str
    group: str
    choices: list[str]
    is_required: bool
    is_repeatable: bool
    needs: str
    excludes: list[str]

    @property
    def keyword(self) -> str:
        return self.name + "_" if keyword.iskeyword(self.name) else self.name

    @property
    def is_norm(self) -> bool:
        """Such a field takes no None, which SciPy reads as "backward", though the default here is "ortho"."""
        return "backward" in self.choices


Fields = dict[str, Field]


class Command(NamedTuple):
    number: int
    name: str
    family: str
    summary: str
    fields: Fields
    stands_alone: bool
    is_random: bool


def by_keyword(fields: Iterable[Field]) -> Fields:
    return {field.keyword: field for field in fields}


COMMANDS = {
    name: Command(number, name, family, summary, by_keyword(Field(*row) for row in rows), alone, is_random)
    for number, (name, family, summary, rows, alone, is_random) in enumerate(_core.commands())
}
BATCH_FIELDS = by_keyword(Field(*row) for row in _core.batch_fields())


def batch_fields(*names: str) -> Fields:
    """Returns those of every command's options that have one of these names or headings."""
    return by_keyword(field for field in BATCH_FIELDS.values() if field.name in names or field.group in names)


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def path_bytes(path: str | bytes | os.PathLike[Any]) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise UsageError(f"{path!r} has a null character")
    return encoded


EXPECTED = {
    "flag": "True or False",
    "integer": "a whole number",
    "real": "a number",
    "list": "a number or a sequence",
    "size": "(width, height) in whole pixels",
    "ratio": "a number, or (width, height)",
    "point": "(x, y)",
    "points": "a sequence of (x, y)",
    "color": "a name, a level, or (r, g, b)",
    "path": "a path",
    "text": "a string",
}
SHORT_TYPE_NAMES = {"uint8": "u8", "float16": "f16", "float32": "f32", "float64": "f64"}


def reject(field: Field, value: object) -> NoReturn:
    expected = EXPECTED.get(field.type) or "one of " + ", ".join(field.choices)
    raise UsageError(f"`{field.keyword}` takes {expected}, and not {value!r}")


def plain(value: Any) -> Any:
    """Turns the arrays and scalars of any library, a fit and torch's device into plain values."""
    value = getattr(value, "matrix", value)
    if type(value).__name__ == "device":
        return str(value)
    if hasattr(value, "tolist") and not isinstance(value, type):
        return value.tolist()
    return [plain(part) for part in value] if isinstance(value, list | tuple | range) else value


def words(field: Field, value: Any) -> list[str]:
    if isinstance(value, list):
        return [word for part in value for word in words(field, part)]
    if isinstance(value, bool) or not isinstance(value, str | numbers.Real):
        reject(field, value)
    return [str(value)]


def pair(field: Field, value: Any) -> list[str]:
    if not isinstance(value, list) or len(value) != 2:
        reject(field, value)
    return words(field, value)


def size_text(field: Field, value: Any) -> str:
    # In torchvision one number is a square for a crop, but the shorter side where there may be several sizes.
    if isinstance(value, int) and not field.is_repeatable:
        value = [value, value]
    elif isinstance(value, int):
        raise UsageError(f"`{field.keyword}` takes (width, height); for the shorter side give `short_side`")
    if not isinstance(value, list) or not all(side is None or isinstance(side, int) for side in value):
        reject(field, value)
    return "x".join(pair(field, ["" if side is None else side for side in value]))


def text_of(field: Field, value: Any) -> str:
    if isinstance(value, os.PathLike | bytes):
        return os.fsdecode(value)
    if isinstance(value, str):
        return value
    match field.type:
        case "size":
            return size_text(field, value)
        case "point":
            return ",".join(pair(field, value))
        case "points" if isinstance(value, list):
            return " ".join(",".join(pair(field, point)) for point in value)
        case "ratio":
            return ":".join(pair(field, value if isinstance(value, list) else [value, 1]))
        case "color" if isinstance(value, int):
            # Six digits would be read as a hexadecimal colour.
            return str(float(value))
        case "list" | "color":
            return ",".join(words(field, value))
        case "choice" if not isinstance(value, list | numbers.Real):
            name = str(getattr(value, "__name__", value)).removeprefix("torch.")
            return SHORT_TYPE_NAMES.get(name, name)
        case "choice" | "integer" | "real" | "text" if not isinstance(value, list):
            return words(field, value)[0]
    reject(field, value)


def values_of(field: Field, value: Any) -> list[Any]:
    """Returns the one value, or each of a repeatable option's."""
    is_one_size = (
        field.type == "size" and isinstance(value, list) and any(isinstance(side, int) for side in value)
    )
    return value if field.is_repeatable and isinstance(value, list) and not is_one_size else [value]


def texts_of(caller: str, fields: Fields, options: Mapping[str, Any]) -> Texts:
    """Checks keywords as the command line checks flags. None, or False for a flag, means not given."""
    texts = []
    for name, value in options.items():
        field = fields.get(name) or fields.get(name + "_")
        if field is None:
            alike = [known for known in fields if len(known) > len(name) - 4]
            close = difflib.get_close_matches(name, alike, n=1, cutoff=0.7)
            close = ["threads"] if name.endswith("workers") and "threads" in fields else close
            hint = f"did you mean `{close[0]}`?" if close else "it takes " + ", ".join(fields)
            raise UsageError(f"{caller} has no keyword `{name}`; {hint}")
        if value is None:
            if field.is_norm:
                reject(field, value)
            continue
        if field.type != "flag":
            texts += [(field.name, path_bytes(text_of(field, one))) for one in values_of(field, plain(value))]
        elif not isinstance(value, bool | np.bool_):
            reject(field, value)
        elif value:
            texts.append((field.name, b""))
    given = {name for name, _ in texts}
    for field in fields.values():
        if field.name not in given:
            if field.is_required:
                raise UsageError(f"{caller} needs `{field.keyword}`")
        elif field.needs and field.needs not in given:
            raise UsageError(f"`{field.keyword}` needs `{field.needs}`")
        elif others := given.intersection(field.excludes):
            raise UsageError(f"`{field.keyword}` contradicts `{min(others)}`")
    return texts


def whole_number(name: str, value: Any, least: int, most: int = 2**63 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        limits = f"from {least} to {most}" if most < 2**63 - 1 else f"from {least} up"
        raise UsageError(f"`{name}` takes a whole number {limits}, and not {value!r}")
    return int(value)
