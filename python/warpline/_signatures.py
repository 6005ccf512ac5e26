"""Describes the generated functions and methods, for `help` and for type checkers."""

import inspect
from collections.abc import Callable
from typing import Any

from ._call import OPERANDS
from ._fields import Command, Field, Fields

ANNOTATIONS = {
    "flag": "bool",
    "integer": "int",
    "real": "float",
    "size": "Sequence[int | None] | int | str",
    "ratio": "Sequence[float] | float | str",
    "point": "Sequence[float] | str",
    "color": "Sequence[int] | float | str",
    "path": "str | PathLike[str]",
    "text": "str",
}


def annotation_of(field: Field) -> str:
    one = "Any" if field.keyword in OPERANDS else ANNOTATIONS.get(field.type, "Any")
    if field.type == "choice":
        one = "Literal[" + ", ".join(name if name.isdigit() else repr(name) for name in field.choices) + "]"
    if one == "Any" or field.type == "flag":
        return one
    return (
        one
        + (f" | Sequence[{one}]" if field.is_repeatable else "")
        + ("" if field.is_required or default_of(field) else " | None")
    )


def default_of(field: Field) -> object:
    return False if field.type == "flag" else "ortho" if field.is_norm else None


class Source(str):
    """Text that a signature shows without quotes."""

    def __repr__(self) -> str:
        return str(self)


def positional_field(command: Command) -> str | None:
    """Returns the keyword that may also be given by position: a second array, or else a size."""
    names = [name for name in command.fields if name in OPERANDS] + [
        name for name in command.fields if name == "size"
    ]
    return names[0] if names else None


def describe(function: Callable[..., Any], command: Command, fields: Fields, is_method: bool) -> None:
    """Gives a function that takes `*arguments` and `**options` the command's name, signature and help."""
    parameter = inspect.Parameter
    first = parameter("self" if is_method else "array", parameter.POSITIONAL_ONLY)
    parameters = [first if is_method else first.replace(annotation=Source("Any"))]
    for name, field in fields.items():
        parameters.append(
            parameter(
                name,
                parameter.POSITIONAL_OR_KEYWORD
                if name == positional_field(command)
                else parameter.KEYWORD_ONLY,
                default=parameter.empty if field.is_required else default_of(field),
                annotation=Source(annotation_of(field)),
            )
        )
    lines = [f"{field.keyword}: {field.help}" for field in fields.values()]
    if not is_method:
        parameters.append(parameter("out", parameter.KEYWORD_ONLY, default=None, annotation=Source("Any")))
        lines.append("out: An array to take the result, or a tuple for several")
    parameters.sort(key=lambda one: one.kind)
    function.__dict__["__signature__"] = inspect.Signature(
        parameters, return_annotation=Source("Self" if is_method else "Any")
    )
    function.__name__ = command.name
    function.__qualname__ = f"Pipeline.{command.name}" if is_method else command.name
    function.__module__ = "warpline"
    function.__doc__ = "\n".join([command.summary + ".", "", *lines])
