"""Makes a function and a method of Pipeline for each of the library's commands. See also `_stubs`."""

from collections.abc import Callable
from typing import Any, Self

from ._call import OPERANDS, Operation, fields_of_function, take_operand
from ._errors import UsageError
from ._fields import COMMANDS, Command, Fields, batch_fields, is_path
from ._fits import fit_from
from ._kinds import has_alpha
from ._signatures import describe, positional_field

__all__: list[str] = []
MOST_OPERATIONS = 64


def fields_of_method(command: Command) -> Fields:
    return command.fields | ({} if command.is_random else batch_fields("background"))


def add_positional(command: Command, arguments: tuple[Any, ...], options: dict[str, Any]) -> None:
    name = positional_field(command)
    if name is None or len(arguments) > 1 or name in options:
        raise UsageError(f"{command.name} takes its options as keywords, each once")
    options[name] = arguments[0]


def is_constant(value: object) -> bool:
    if type(value) is tuple:
        return all(map(is_constant, value))
    return value is None or type(value) in (bool, int, float, str)


def make_function(command: Command) -> Callable[..., Any]:
    # Reading the options takes longer than a small transform, and an operation keeps its tables.
    known: dict[object, Operation] = {}
    takes_operand = any(name in command.fields for name in OPERANDS)

    def function(array: Any, /, *arguments: Any, out: Any = None, **options: Any) -> Any:
        if arguments:
            add_positional(command, arguments, options)
        if has_alpha(array):
            options["image"] = True
        second = None
        if takes_operand:
            if any(is_path(options.get(name)) for name in OPERANDS):
                raise UsageError("a function takes its second array itself; `read` decodes a file")
            second = take_operand(options)
        # The text tells 1 from 1.0 and from True, which are equal as keys.
        values = tuple(options.values())
        key = repr(options) if is_constant(values) and not is_path(options.get("matrix")) else None
        operation = known.get(key)
        if operation is None:
            operation = Operation(command, options, second is not None)
            if len(known) >= MOST_OPERATIONS:
                known.clear()
            if key is not None:
                known[key] = operation
        arrays, record = operation(array, second, out)
        results = arrays if record is None else [fit_from(record), *arrays]
        return results[0] if len(results) == 1 else tuple(results)

    describe(function, command, fields_of_function(command), is_method=False)
    return function


class Operations:
    """Has a method for each operation, which returns a longer pipeline."""

    def _then(self, command: Command, options: dict[str, Any]) -> Self:
        raise NotImplementedError


def make_method(command: Command) -> Callable[..., Any]:
    def method(self: Operations, /, *arguments: Any, **options: Any) -> Any:
        if arguments:
            add_positional(command, arguments, options)
        return self._then(command, options)

    describe(method, command, fields_of_method(command), is_method=True)
    return method


FUNCTIONS = {name: make_function(c) for name, c in COMMANDS.items() if not (c.stands_alone or c.is_random)}
METHODS = {name: make_method(command) for name, command in COMMANDS.items() if not command.stands_alone}
globals().update(FUNCTIONS)
__all__.extend(FUNCTIONS)
for name, method in METHODS.items():
    setattr(Operations, name, method)
