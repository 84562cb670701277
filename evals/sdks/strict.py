"""Holds JSON to an SDK's type more strictly than the SDK does.

The SDKs are forgiving on purpose. Their models keep or drop unknown fields, their enums take any string, and pydantic
checks an `Iterable` only when it is read. Here all three are faults, and so is a value of another JSON type.
"""

import collections.abc
import datetime
import types
from functools import cache
from typing import Annotated, Any, Literal, NotRequired, Required, Union, get_args, get_origin

from pydantic import BaseModel, TypeAdapter, ValidationError
from typing_extensions import TypeAliasType, get_type_hints, is_typeddict

_LISTS = (list, collections.abc.Iterable, collections.abc.Sequence)
_SCALARS = {str: (str,), int: (int,), float: (int, float), bool: (bool,), types.NoneType: (types.NoneType,)}
_CATCH_ALLS = ("Unrecognized", "Unknown", "Unset")  # what an SDK makes of a value that it does not know


def faults(value, kind, place="$"):
    """Every way in which the value is not of that type, as pairs of a place and what is wrong there."""
    origin, args = get_origin(kind), get_args(kind)
    if kind in (Any, object):
        return []
    if isinstance(kind, TypeAliasType):
        return faults(value, kind.__value__, place)
    if isinstance(origin, TypeAliasType):
        return faults(value, origin.__value__[args], place)
    if origin in (Annotated, Required, NotRequired):
        return faults(value, args[0], place)
    if origin in (Union, types.UnionType):
        return _of_the_nearest(value, args, place)
    if origin is Literal:
        known = any(type(value) is type(each) and value == each for each in args)
        return [] if known else _is_not(value, f"one of {', '.join(map(repr, args))}", place)
    if origin in _LISTS:
        if not isinstance(value, list):
            return _is_not(value, "a list", place)
        return [fault for n, item in enumerate(value) for fault in faults(item, args[0], f"{place}[{n}]")]
    if origin is dict:
        if not isinstance(value, dict):
            return _is_not(value, "an object", place)
        return [fault for name, item in value.items() for fault in faults(item, args[1], f"{place}.{name}")]
    if kind in _SCALARS:
        return [] if type(value) in _SCALARS[kind] else _is_not(value, kind.__name__, place)
    if kind in (datetime.datetime, datetime.date):
        return _of_time(value, kind, place)
    if is_typeddict(kind) or (isinstance(kind, type) and issubclass(kind, BaseModel)):
        return _of_object(value, kind, place)
    raise TypeError(f"{place} has the type {kind}, which this check has yet to learn")


def _is_not(value, wanted, place):
    return [(place, f"{value!r:.60} is not {wanted}")]


def _of_the_nearest(value, members, place):
    """A union's faults are those of the member that the value was most likely meant to be."""
    found = []
    for member in members:
        if not (isinstance(member, type) and member.__name__.startswith(_CATCH_ALLS)):
            found.append(faults(value, member, place))
            if not found[-1]:
                return []
    tags = {place, *(f"{place}.{tag}" for tag in ("type", "role", "id"))}
    return min(found, key=lambda each: (any(where in tags for where, _ in each), len(each)))


def _of_time(value, kind, place):
    try:
        TypeAdapter(kind).validate_strings(value)
    except ValidationError:
        return _is_not(value, kind.__name__, place)
    return []


def _of_object(value, kind, place):
    if not isinstance(value, dict):
        return _is_not(value, "an object", place)
    fields = _fields(kind)
    found = [(f"{place}.{name}", "is missing") for name, (_, needed) in fields.items() if needed and name not in value]
    for name, item in value.items():
        unknown = [(f"{place}.{name}", f"is no field of {kind.__name__}")]
        found += faults(item, fields[name][0], f"{place}.{name}") if name in fields else unknown
    return found


@cache
def _fields(kind):
    """For each name on the wire, its type and whether it is required."""
    if is_typeddict(kind):  # `__required_keys__` is wrong where annotations are strings, as these are
        hints = get_type_hints(kind, include_extras=True)
        return {name: (hint, get_origin(hint) is Required) for name, hint in hints.items()}
    kind.model_rebuild()
    return {field.alias or name: (field.annotation, field.is_required()) for name, field in kind.model_fields.items()}
