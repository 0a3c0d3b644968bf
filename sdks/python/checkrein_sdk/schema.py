"""The JSON Schema of a Python type."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from .money import Usd

SCALARS = {bool: "boolean", int: "integer", float: "number", str: "string", NoneType: "null"}


@dataclass(frozen=True)
class Param:
    """Describes and bounds a value, as in `Annotated[int, Param("How many.", minimum=1)]`.

    The bounds are inclusive. A length is that of a string, a list or a dict.
    """

    description: str = ""
    _: dataclasses.KW_ONLY
    minimum: float | None = None
    maximum: float | None = None
    min_length: int | None = None
    max_length: int | None = None


@dataclass(frozen=True)
class Shape:
    """A type hint, taken apart."""

    form: Literal["any", "scalar", "usd", "choice", "union", "list", "dict", "record"]
    kind: Any
    """The class, without its arguments."""
    parts: tuple[Any, ...] = ()
    """The values of a choice, the members of a union, or the item type of a list or a dict."""
    param: Param = Param()


def shape_of(hint: Any) -> Shape:
    """Takes a hint apart, or raises TypeError if JSON cannot hold its values."""
    origin, args = get_origin(hint) or hint, get_args(hint)
    if origin is Annotated:
        inner = shape_of(args[0])
        params = [note for note in args[1:] if isinstance(note, Param)]
        return dataclasses.replace(inner, param=params[-1]) if params else inner
    if type(hint).__name__ == "TypeAliasType":
        return shape_of(hint.__value__)
    if hint is Any:
        return Shape("any", hint)
    if hint is None or origin in SCALARS:
        return Shape("scalar", hint or NoneType)
    if hint is Usd:
        return Shape("usd", hint)
    if origin is Literal:
        return Shape("choice", origin, args)
    if isinstance(origin, type) and issubclass(origin, Enum):
        return Shape("choice", origin, tuple(origin))
    if origin in (Union, UnionType):
        return Shape("union", origin, args)
    if origin in (list, Sequence, set, frozenset) or (origin is tuple and args[1:] == (...,)):
        return Shape("list", list if origin is Sequence else origin, args[:1] or (Any,))
    if origin in (dict, Mapping) and args[:1] in ((), (str,)):
        return Shape("dict", dict, args[1:] or (Any,))
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return Shape("record", hint)
    raise TypeError(
        f"{hint!r} has no JSON form. Use bool, int, float, str, Usd, a Literal, an Enum, a "
        "dataclass, or a union, list, set, tuple[X, ...] or dict[str, X] of those."
    )


@cache
def fields_of(record: Any) -> dict[str, tuple[Any, dataclasses.Field[Any]]]:
    """The hint and the definition of each field that a dataclass's constructor takes."""
    hints = get_type_hints(record, include_extras=True)
    return {each.name: (hints[each.name], each) for each in dataclasses.fields(record) if each.init}


def is_required(field: dataclasses.Field[Any]) -> bool:
    """Whether the field has no default."""
    return field.default is MISSING and field.default_factory is MISSING


def plain(value: Any) -> Any:
    """A value as JSON's own types. A set is sorted, so that equal sets give equal text."""
    if isinstance(value, Enum):
        return plain(value.value)
    if isinstance(value, Usd):
        return value.dollars
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        names = (each.name for each in dataclasses.fields(value) if each.init)
        return {name: plain(getattr(value, name)) for name in names}
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=lambda item: (type(item).__name__, _order(item)))
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value


def _order(item: Any) -> Any:
    return item if isinstance(item, int | float | str) else repr(item)


def schema_of(hint: Any, within: tuple[type, ...] = ()) -> dict[str, Any]:
    """The schema of a type. That of a dataclass refuses unknown keys."""
    shape = shape_of(hint)
    schema = _unbounded(shape, within)
    param = shape.param
    keywords = {
        "description": param.description or None,
        "minimum": param.minimum,
        "maximum": param.maximum,
    }
    members = map(shape_of, shape.parts) if shape.form == "union" else [shape]
    for member in members:
        unit = {"list": "Items", "dict": "Properties"}.get(member.form, "Length")
        if member.kind in (str, Any) or unit != "Length":
            keywords |= {f"min{unit}": param.min_length, f"max{unit}": param.max_length}
    return schema | {key: value for key, value in keywords.items() if value is not None}


def _unbounded(shape: Shape, within: tuple[type, ...]) -> dict[str, Any]:
    match shape.form:
        case "any":
            return {}
        case "scalar":
            return {"type": SCALARS[shape.kind]}
        case "usd":
            return {"type": "number", "exclusiveMinimum": 0}
        case "choice":
            return {"enum": plain(shape.parts)}
        case "union":
            return {"anyOf": [schema_of(member, within) for member in shape.parts]}
        case "list":
            return {"type": "array", "items": schema_of(shape.parts[0], within)}
        case "dict":
            return {"type": "object", "additionalProperties": schema_of(shape.parts[0], within)}
        case "record":
            return _record(shape.kind, within)


def _record(record: type, within: tuple[type, ...]) -> dict[str, Any]:
    if record in within:
        raise TypeError(f"{record.__name__} holds itself, so its schema has no end. Flatten it.")
    properties, required = {}, []
    for name, (hint, field) in fields_of(record).items():
        properties[name] = schema_of(hint, (*within, record))
        if is_required(field):
            required.append(name)
        else:
            factory = field.default_factory
            properties[name]["default"] = plain(field.default if factory is MISSING else factory())
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    return schema | {"required": required} if required else schema
