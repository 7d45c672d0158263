"""Frozen dataclasses that cost nothing to define.

Importing `dataclasses`, and having it write the methods of each class, would be a seventh of a search or a commit. A
record has the same behaviour from shared methods, and `dataclasses` itself takes it for one of its own.
"""

from typing import TYPE_CHECKING, Any, TypeVar, dataclass_transform

T = TypeVar("T")
_REQUIRED = object()


@dataclass_transform(frozen_default=True)
def record(cls: type[T]) -> type[T]:
    """As `@dataclass(frozen=True)`, for a class whose defaults are plain values."""
    return _made(cls, by_name=False)


@dataclass_transform(frozen_default=True, kw_only_default=True)
def keyword_record(cls: type[T]) -> type[T]:
    """Likewise, with `kw_only=True`."""
    return _made(cls, by_name=True)


def _made(cls: type[T], by_name: bool) -> type[T]:
    blank = {name: vars(cls).get(name, _REQUIRED) for name in cls.__annotations__}
    required = {name for name, default in blank.items() if default is _REQUIRED}
    positions = () if by_name else tuple(blank)

    def __init__(self: T, /, *args: object, **given: object) -> None:
        number = len(args) + len(given)
        if args:
            given.update(zip(positions, args, strict=False))
        values = blank | given
        if len(given) != number or len(values) != len(blank) or not given.keys() >= required:
            raise TypeError(f"{cls.__name__} takes {', '.join(blank)}, each once and nothing else")
        _set(self, "__dict__", values)

    def __eq__(self: T, other: object) -> Any:
        return vars(self) == vars(other) if type(other) is type(self) else NotImplemented

    members = {
        "__init__": __init__,
        "__eq__": __eq__,
        "__hash__": lambda self: hash(tuple(vars(self).values())),
        "__repr__": lambda self: f"{cls.__qualname__}({', '.join(f'{k}={v!r}' for k, v in vars(self).items())})",
        "__setattr__": _refuse,
        "__delattr__": _refuse,
        "__replace__": replace,
        "__match_args__": positions,
    }
    members |= {name: _Described(cls, name, by_name) for name in ("__dataclass_fields__", "__dataclass_params__")}
    for name, member in members.items():
        setattr(cls, name, member)
    return cls


_set = object.__setattr__


def _refuse(self: object, name: str, value: object = None) -> None:
    from dataclasses import FrozenInstanceError

    raise FrozenInstanceError(f"cannot assign to field {name!r}")


class _Described:
    """What `dataclasses` asks a class for. It is taken from a real one, when it is first asked for."""

    def __init__(self, cls: type, name: str, by_name: bool) -> None:
        self.cls, self.name, self.by_name = cls, name, by_name

    def __get__(self, *_: object) -> object:
        from dataclasses import dataclass

        cls = self.cls
        body = {name: value for name, value in vars(cls).items() if name in cls.__annotations__}
        body |= {"__annotations__": cls.__annotations__, "__module__": cls.__module__}
        real: type = dataclass(frozen=True, kw_only=self.by_name)(type(cls.__name__, (), body))
        setattr(cls, self.name, described := getattr(real, self.name))
        return described


def is_record(value: object) -> bool:
    """Or any other dataclass."""
    return "__dataclass_fields__" in vars(type(value))


if TYPE_CHECKING:
    from dataclasses import replace as replace
else:

    def replace(value, /, **changes):
        """As `dataclasses.replace`."""
        values = vars(value) | changes
        if len(values) != len(vars(value)):
            raise TypeError(f"{type(value).__name__} has no field {min(changes.keys() - vars(value).keys())!r}")
        _set(new := object.__new__(type(value)), "__dict__", values)
        return new
