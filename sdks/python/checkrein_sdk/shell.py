"""The commands of a shell call, as the host has parsed them."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from . import _checked, _host

_PREVIEW_CHARS = 80


def preview(text: str) -> str:
    """The start of a text, for quoting in a reason."""
    return text if len(text) <= _PREVIEW_CHARS else f"{text[:_PREVIEW_CHARS]}…"


@dataclass(frozen=True)
class Word:
    """One word, with its quoting removed."""

    text: str
    known: bool = True
    """False if part of it is only decided when the command runs, as in `$X`."""
    glob: bool = False
    """Whether it holds an unquoted `*`, `?` or `[`."""


def _word(raw: _host.RawWord) -> Word:
    return Word(raw.text, raw.known, raw.glob)


class Command:
    """One simple command, wherever it stands: in a pipe, a substitution or behind a wrapper."""

    def __init__(self, raw: _host.RawCommand) -> None:
        self._raw = raw

    @cached_property
    def program(self) -> Word:
        """The program as it was named. Empty if there are only assignments or redirections."""
        return _word(self._raw.program())

    @property
    def name(self) -> str:
        """The program without its folder: `git` for `/usr/bin/git`."""
        return self.program.text.rpartition("/")[2]

    @cached_property
    def args(self) -> list[Word]:
        """The words after the program."""
        return [_word(raw) for raw in self._raw.args()]

    @cached_property
    def wrappers(self) -> list[str]:
        """The programs that were looked through to reach it, such as `sudo`, outermost first."""
        return self._raw.wrappers()

    @cached_property
    def assignments(self) -> list[tuple[str, Word]]:
        """The variables that are set for it."""
        return [(name, _word(raw)) for name, raw in self._raw.assignments()]

    @cached_property
    def reads(self) -> list[Word]:
        """The files that redirections read, as normalised paths."""
        return [_word(raw) for raw in self._raw.reads()]

    @cached_property
    def writes(self) -> list[Word]:
        """The files that redirections write, but for `/dev/null` and the standard streams."""
        return [_word(raw) for raw in self._raw.writes()]

    @property
    def line(self) -> str:
        """The command as one short line, for a reason."""
        return preview(" ".join(word.text for word in [self.program, *self.args]).strip())

    def path(self, text: str) -> str | None:
        """The path that `text` names where this runs. None if that depends on an unknown folder."""
        return self._raw.path(_checked.text(text))

    def locate(self, word: Word) -> Word:
        """The same for a word, which is not `known` if the folder is not."""
        path = self.path(word.text)
        return replace(word, known=False) if path is None else replace(word, text=path)


@dataclass
class Options:
    """Arguments, split as `getopt_long` would, but with no option refused."""

    options: list[tuple[str, Word | None]] = field(default_factory=list)
    """Each option as `-x` or `--long`, with its value if it has one. `-rf` gives two."""
    operands: list[Word] = field(default_factory=list)
    """The other words. One that is not known may turn out to be an option."""

    @classmethod
    def parse(
        cls, args: Iterable[Word], valued: Collection[str] = (), *, leading: bool = False
    ) -> "Options":
        """Splits arguments. `valued` lists the options that take a value, such as `-C`.

        With `leading`, options end at the first operand, as they do before a subcommand.
        """
        split, rest = cls(), iter(args)
        for arg in rest:
            if arg.text == "--":
                break
            if arg.text.startswith("-") and arg.text != "-":
                split.options += _options_in(arg, valued, rest)
                continue
            split.operands.append(arg)
            if leading:
                break
        split.operands += rest
        return split

    def has(self, *names: str) -> bool:
        """Whether one of these options is given."""
        return any(name in names for name, _ in self.options)

    def values(self, *names: str) -> list[Word]:
        """The values given to any of these options, in order."""
        return [value for name, value in self.options if name in names and value is not None]


def _options_in(
    arg: Word, valued: Collection[str], rest: Iterator[Word]
) -> Iterator[tuple[str, Word | None]]:
    if arg.text.startswith("--"):
        name, equals, value = arg.text.partition("=")
        if equals:
            yield name, replace(arg, text=value)
        else:
            yield name, next(rest, None) if name in valued else None
        return
    for end, letter in enumerate(arg.text[1:], start=2):
        name = f"-{letter}"
        if name in valued:
            value = arg.text[end:]
            yield name, replace(arg, text=value) if value else next(rest, None)
            return
        yield name, None
