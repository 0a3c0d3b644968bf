"""The rows of the table."""

from typing import NamedTuple


class Row(NamedTuple):
    work: str
    ours: str
    beside: str
    result: str
    target: str = ""
    is_met: bool | None = None

    def __str__(self) -> str:
        verdict = {True: " (met)", False: " (missed)", None: ""}[self.is_met]
        return f"| {' | '.join(self[:5])}{verdict} |"


def at_least(work: str, ours: object, beside: str, ratio: float, target: float, unit: str) -> Row:
    return Row(work, str(ours), beside, f"{ratio:.3g} {unit}", f"{target} or more", ratio >= target)


def at_most(work: str, ours: object, beside: str, ratio: float, target: float, unit: str) -> Row:
    result = f"{float(f'{ratio:.3g}'):,g} {unit}"
    return Row(work, str(ours), beside, result, f"{target} or less", ratio <= target)
