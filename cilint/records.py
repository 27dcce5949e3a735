"""Plain records that are cheap to define."""

from dataclasses import dataclass, field, fields
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


def _describe(self: Any) -> str:
    values = ", ".join(f"{item.name}={getattr(self, item.name)!r}" for item in fields(self))
    return f"{type(self).__name__}({values})"


@dataclass_transform(eq_default=False, field_specifiers=(field,))
def record(cls: type[T]) -> type[T]:
    """A dataclass that is compared by identity.

    Each method that `dataclass` generates is compiled at every start, so this generates only `__init__`.
    """
    cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` would inspect the signature to write one
    cls.__repr__ = _describe  # type: ignore[method-assign]
    return dataclass(eq=False, repr=False)(cls)
