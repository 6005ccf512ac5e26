"""Writes the type stubs of `_operations` and `tensor`. The build runs it with the package's folder."""

import inspect
import sys
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import tensor
from ._operations import FUNCTIONS, METHODS

HEAD = """from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any, Literal, Self

from ._fields import Command, Fields

__all__ = {names}
FUNCTIONS: dict[str, Callable[..., Any]]
METHODS: dict[str, Callable[..., Any]]

def fields_of_method(command: Command) -> Fields: ...
"""


def stub_of(function: Callable[..., Any]) -> str:
    body = textwrap.indent(f'"""{function.__doc__}\n"""\n', "    ")
    return f"def {function.__name__}{inspect.signature(function)}:\n{body}"


def main() -> None:
    methods = textwrap.indent("\n".join(map(stub_of, METHODS.values())), "    ")
    parts = [
        HEAD.format(names=list(FUNCTIONS)),
        *map(stub_of, FUNCTIONS.values()),
        "class Operations:\n" + methods,
    ]
    Path(sys.argv[1], "_operations.pyi").write_text("\n".join(parts))
    imports = (f"from ._operations import {name} as {name}\n" for name in tensor.__all__)
    Path(sys.argv[1], "tensor.pyi").write_text("".join(imports))


if __name__ == "__main__":
    main()
