"""The operations of the command `tensor`, under that name. The package itself has them too."""

from ._fields import COMMANDS
from ._operations import FUNCTIONS

__all__ = [name for name in FUNCTIONS if COMMANDS[name].family == "tensor"]
globals().update({name: FUNCTIONS[name] for name in __all__})
