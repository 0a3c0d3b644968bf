"""Typed values to and from JSON."""

import json
from typing import Any

from .money import Usd
from .schema import SCALARS, Param, Shape, fields_of, is_required, plain, shape_of


class DecodeError(ValueError):
    """A value does not fit its type."""


def dumps(value: object) -> str:
    """Compact JSON, as the SDKs of the other languages write it."""
    return json.dumps(plain(value), separators=(",", ":"), ensure_ascii=False, allow_nan=False)


def decode(hint: Any, value: Any, where: str, *, as_params: bool = False) -> Any:
    """Reads parsed JSON as the type `hint`. `where` names the value in an error.

    Parameters are held to their whole schema. Other values may have keys that their dataclass
    lacks, since a later host or a later version of the policy may have added them.
    """
    return _read(shape_of(hint), value, where, as_params)


def _read(shape: Shape, value: Any, where: str, as_params: bool) -> Any:
    _check_bounds(shape.param, value, where)
    match shape.form:
        case "any":
            return value
        case "scalar":
            return _scalar(shape.kind, value, where)
        case "usd":
            dollars = _scalar(float, value, where)
            if as_params and dollars <= 0:
                raise _misfit(where, value, "more than 0")
            return Usd.of(dollars)
        case "choice":
            for choice in shape.parts:
                if plain(choice) == value and isinstance(choice, bool) == isinstance(value, bool):
                    return choice
            raise _misfit(where, value, f"one of {dumps(shape.parts)}")
        case "union":
            return _first_fit(shape, value, where, as_params)
        case "list":
            if not isinstance(value, list):
                raise _misfit(where, value, "a list")
            inner = shape_of(shape.parts[0])
            return shape.kind(
                _read(inner, item, f"{where}[{at}]", as_params) for at, item in enumerate(value)
            )
        case "dict" | "record" if not isinstance(value, dict):
            raise _misfit(where, value, "an object")
        case "dict":
            inner = shape_of(shape.parts[0])
            return {key: _read(inner, value[key], f"{where}.{key}", as_params) for key in value}
        case "record":
            return _record(shape.kind, value, where, as_params)


def _scalar(kind: type, value: Any, where: str) -> Any:
    if type(value) is kind:
        return value
    # JSON has one type of number: 2 is a float, and 2.0 an integer.
    if type(value) in (int, float) and (kind is float or (kind is int and value.is_integer())):
        return kind(value)
    raise _misfit(where, value, f"a value of the type {SCALARS[kind]}")


def _first_fit(union: Shape, value: Any, where: str, as_params: bool) -> Any:
    misfits = []
    for member in union.parts:
        try:
            return _read(shape_of(member), value, where, as_params)
        except DecodeError as misfit:
            misfits.append(str(misfit))
    raise DecodeError(" Or: ".join(misfits))


def _record(record: Any, value: dict[str, Any], where: str, as_params: bool) -> Any:
    fields, given = fields_of(record), {}
    if as_params and (unknown := sorted(value.keys() - fields.keys())):
        raise DecodeError(f"`{where}` has the unknown key `{unknown[0]}`. Remove it.")
    for name, (hint, field) in fields.items():
        if name in value:
            given[name] = decode(hint, value[name], f"{where}.{name}", as_params=as_params)
        elif is_required(field):
            raise DecodeError(f"`{where}` lacks the key `{name}`. Add it.")
    return record(**given)


def _check_bounds(param: Param, value: Any, where: str) -> None:
    low, high, size, unit = param.minimum, param.maximum, value, ""
    if isinstance(value, str | list | dict):
        low, high, size, unit = param.min_length, param.max_length, len(value), "a length of "
    elif type(value) not in (int, float):
        return
    if low is not None and size < low:
        raise _misfit(where, value, f"{unit}{low} or more")
    if high is not None and size > high:
        raise _misfit(where, value, f"{unit}{high} or less")


def _misfit(where: str, value: Any, wanted: str) -> DecodeError:
    return DecodeError(f"`{where}` is {value!r:.80}. Use {wanted}.")
