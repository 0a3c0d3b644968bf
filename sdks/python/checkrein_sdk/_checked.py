"""Values that are checked against their WIT types before they reach the host.

The bindings trap on a value that does not fit, which leaves no traceback. These raise instead, in
a native test too.
"""


def text(value: str) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{value!r} is not a string. Convert it with str().")
    value.encode()
    return value


def unsigned(value: int, bits: int) -> int:
    if not isinstance(value, int) or not 0 <= value < 1 << bits:
        raise ValueError(f"{value!r} is out of range. Use a whole number from 0 to 2**{bits} - 1.")
    return value
