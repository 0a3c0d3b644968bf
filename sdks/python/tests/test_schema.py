import json
import re
from dataclasses import dataclass, field
from enum import Enum
from typing import Annotated, Any, Literal

import pytest

from checkrein_sdk import Param, Usd
from checkrein_sdk.codec import DecodeError, decode, dumps
from checkrein_sdk.schema import schema_of


class Mode(Enum):
    LAX = "lax"
    STRICT = "strict"


@dataclass
class Rule:
    name: Annotated[str, Param("Its name.", min_length=1)]
    mode: Mode = Mode.LAX
    tags: list[str] = field(default_factory=list)


@dataclass
class Tree:
    children: list["Tree"]


STRING = {"type": "string"}


@pytest.mark.parametrize(
    ("hint", "schema"),
    [
        (Any, {}),
        (bool, {"type": "boolean"}),
        (
            Annotated[int, Param(minimum=0, maximum=9)],
            {"type": "integer", "minimum": 0, "maximum": 9},
        ),
        (Usd, {"type": "number", "exclusiveMinimum": 0}),
        (Literal["a", 1], {"enum": ["a", 1]}),
        (tuple[str, ...], {"type": "array", "items": STRING}),
        (
            Annotated[dict[str, str], Param(max_length=2)],
            {"type": "object", "additionalProperties": STRING, "maxProperties": 2},
        ),
        (
            Annotated[list[str] | None, Param(min_length=1)],
            {"anyOf": [{"type": "array", "items": STRING}, {"type": "null"}], "minItems": 1},
        ),
    ],
)
def test_a_type_yields_its_schema(hint: Any, schema: object) -> None:
    assert schema_of(hint) == schema


def test_a_dataclass_yields_descriptions_and_defaults_and_refuses_other_keys() -> None:
    assert schema_of(Rule) == {
        "type": "object",
        "properties": {
            "name": {"type": "string", "description": "Its name.", "minLength": 1},
            "mode": {"enum": ["lax", "strict"], "default": "lax"},
            "tags": {"type": "array", "items": STRING, "default": []},
        },
        "required": ["name"],
        "additionalProperties": False,
    }


@pytest.mark.parametrize("hint", [bytes, dict[int, str], tuple[int, str], list[complex], Tree])
def test_a_type_that_has_no_schema_is_refused(hint: Any) -> None:
    with pytest.raises(TypeError, match=r"has no JSON form|holds itself"):
        schema_of(hint)


@pytest.mark.parametrize(
    ("hint", "value", "text"),
    [
        (list[Rule], [Rule("é", Mode.STRICT)], '[{"name":"é","mode":"strict","tags":[]}]'),
        (set[int], {10, 9}, "[9,10]"),
        (dict[str, Usd | None], {"a": Usd.of(0.1), "b": None}, '{"a":0.1,"b":null}'),
        (tuple[Literal[1, True], ...], (True, 1), "[true,1]"),
        (Tree, Tree([Tree([])]), '{"children":[{"children":[]}]}'),
    ],
)
def test_a_value_is_written_compactly_and_read_back(hint: Any, value: object, text: str) -> None:
    assert dumps(value) == text
    read = decode(hint, json.loads(text), "x")
    assert (read, dumps(read)) == (value, text)


def test_a_number_takes_the_declared_type() -> None:
    assert (repr(decode(int, 2.0, "x")), repr(decode(float, 2, "x"))) == ("2", "2.0")


@pytest.mark.parametrize(
    ("hint", "value", "message"),
    [
        (int, True, "`x` is True. Use a value of the type integer."),
        (int, 1.5, "type integer"),
        (Annotated[int, Param(minimum=1)], 0, "`x` is 0. Use 1 or more."),
        (Annotated[float, Param(maximum=1)], 1.5, "Use 1 or less."),
        (Usd, 0, "Use more than 0."),
        (list[str], "ab", "Use a list."),
        (str | None, 1, "type string. Or: `x` is 1. Use a value of the type null."),
        (Rule, [], "Use an object."),
        (Rule, {}, "`x` lacks the key `name`."),
        (Rule, {"name": ""}, "Use a length of 1 or more."),
        (Rule, {"name": "a", "nam": 1}, "unknown key `nam`"),
        (list[Rule], [{"name": "a", "mode": "b"}], "`x[0].mode` is 'b'. Use one of [\"lax\","),
    ],
)
def test_a_misfit_is_named_with_its_remedy(hint: Any, value: object, message: str) -> None:
    with pytest.raises(DecodeError, match=re.escape(message)):
        decode(hint, value, "x", as_params=True)


def test_stored_values_may_have_keys_of_a_later_version() -> None:
    assert decode(Rule, {"name": "a", "since": 2}, "x") == Rule("a")


@pytest.mark.parametrize(
    ("dollars", "shown"), [(5, "$5.00"), (0.62505, "$0.62505"), (-1, "-$1.00")]
)
def test_dollars_are_shown_exactly(dollars: float, shown: str) -> None:
    assert str(Usd.of(dollars)) == shown
