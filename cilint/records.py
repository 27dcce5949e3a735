"""Plain records that are cheap to define."""

from dataclasses import dataclass, field, fields
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")
_waiting: set[type] = set()


def _describe(self: Any) -> str:
    values = ", ".join(f"{item.name}={getattr(self, item.name)!r}" for item in fields(self))
    return f"{type(self).__name__}({values})"


def _generate(cls: type) -> None:
    for base in reversed(cls.__mro__):
        if base in _waiting:
            _waiting.remove(base)
            delattr(base, "__init__")
            dataclass(eq=False, repr=False)(base)


@dataclass_transform(eq_default=False, field_specifiers=(field,))
def record(cls: type[T]) -> type[T]:
    """A dataclass that is compared by identity.

    `dataclass` compiles each method that it generates, at every start. So this generates only `__init__`, and only when
    the class is first instantiated.
    """

    def first_init(self: T, *arguments: Any, **named: Any) -> None:
        _generate(cls)
        cls.__init__(self, *arguments, **named)

    cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` would inspect the signature to write one
    cls.__repr__ = _describe  # type: ignore[method-assign]
    cls.__init__ = first_init  # type: ignore[assignment]
    _waiting.add(cls)
    return cls
