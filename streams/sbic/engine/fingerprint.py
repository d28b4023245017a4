"""Hashes a function together with the functions and constants that it refers to."""

import hashlib
from collections.abc import Callable, Iterator
from enum import Enum
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_LITERALS = type(None), type(...), int, float, complex, str, bytes, slice, np.generic, np.dtype


def compute_fingerprint(root: object, unwrap: Callable[[Any], Any]) -> str:
    """Return a hash that is equal across processes while `root` and its dependencies are.

    `unwrap` maps a compiler's object to the plain values that define it, and any other to itself.
    File paths and line numbers are left out.

    >>> first, second = (compute_fingerprint(f, lambda x: x) for f in (lambda: 1, lambda: 2))
    >>> first == second
    False
    """
    visit_order: dict[FunctionType, int] = {}

    def describe(value: Any) -> object:
        value = unwrap(value)
        if isinstance(value, Enum):
            return describe([type(value), value.name, value.value])
        if isinstance(value, _LITERALS):
            return repr(value)
        if isinstance(value, np.ndarray):
            return repr(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        if isinstance(value, tuple | list):
            return describe(type(value)), list(map(describe, value))
        if isinstance(value, set | frozenset):
            return sorted(repr(describe(item)) for item in value)
        if isinstance(value, dict):
            return describe(sorted(value.items(), key=lambda item: repr(item[0])))
        if isinstance(value, CodeType):
            names = value.co_names, value.co_varnames, value.co_argcount
            return value.co_code, value.co_exceptiontable, names, describe(value.co_consts)
        if isinstance(value, FunctionType):
            if value in visit_order:
                return visit_order[value]
            visit_order[value] = len(visit_order)
            return describe(_list_dependencies(value))
        if isinstance(value, type):
            members = dict(value.__members__) if issubclass(value, Enum) else None
            layout = [getattr(value, name, None) for name in ("_fields", "_field_defaults")]
            return value.__module__, value.__qualname__, repr([members, layout])
        return type(value).__qualname__, getattr(value, "__name__", None)

    return hashlib.sha256(repr(describe(root)).encode()).hexdigest()[:16]


def _list_dependencies(function: FunctionType) -> list[object]:
    names = sorted(set(_list_names(function.__code__)))
    return [
        function.__code__,
        function.__defaults__,
        function.__kwdefaults__,
        [cell.cell_contents for cell in function.__closure__ or ()],
        list(_resolve_names(function.__globals__, names, set())),
    ]


def _list_names(code: CodeType) -> Iterator[str]:
    """Yield the global and attribute names in `code` and in the functions nested in it."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _list_names(constant)


def _resolve_names(
    namespace: dict[str, Any], names: list[str], visited: set[ModuleType]
) -> Iterator[tuple[str, object]]:
    """Yield each name's value in `namespace`, and in the modules that those values include."""
    for name in filter(namespace.__contains__, names):
        yield name, (value := namespace[name])
        # numba compiles its own implementations of NumPy, whose submodules load lazily.
        if isinstance(value, ModuleType) and value is not np and value not in visited:
            visited.add(value)
            yield from _resolve_names(vars(value), names, visited)
