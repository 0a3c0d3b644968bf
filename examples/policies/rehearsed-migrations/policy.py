import shlex
from dataclasses import dataclass
from typing import Annotated

from checkrein_sdk import (
    Call,
    Command,
    Deny,
    Event,
    Param,
    Phase,
    Policy,
    Scope,
    State,
    ToolKind,
    Verdict,
    context,
)

# Programs that change no file, unless their output is redirected.
HARMLESS = {"cat", "cd", "diff", "echo", "grep", "head", "ls", "pwd", "tail", "wc"}


@dataclass
class Rehearsal:
    """The last rehearsal, unless the migrations may have changed since it began."""

    running: bool = False
    passed_at: int | None = None


# Sub-agents share the workspace, so an edit by one voids a rehearsal by another.
REHEARSAL = State("rehearsal", Rehearsal, scope=Scope.TREE)


class RehearseFirst(
    Policy, name="migrations.rehearse_first", on=[Phase.TOOL_CALL, Phase.TOOL_RESULT], always=True
):
    """Denies applying schema migrations until they have passed a rehearsal, as they now stand.

    A rehearsal is a command of yours that runs the migrations on a throwaway database. It is void
    after an edit in `folder`, after any shell command that might make one, and once it is used.

    This guards against haste, not deceit: it does not look into scripts, so protect the
    rehearsal's own files with `access.paths`.
    """

    rehearse: Annotated[str, Param("The command that rehearses, word for word.", min_length=1)]
    passed: Annotated[str, Param("A whole line that it prints only on success.", min_length=1)]
    apply: Annotated[
        tuple[str, ...], Param("Commands that apply. Other words may stand between.", min_length=1)
    ] = ("alembic upgrade", "manage.py migrate", "prisma migrate deploy", "rails db:migrate")
    folder: Annotated[str, Param("Where the migrations are, from the workspace.")] = "migrations"
    valid_minutes: Annotated[int, Param("How long a rehearsal counts.", minimum=1)] = 30

    def check(self) -> None:
        if not all(shlex.split(command) for command in (self.rehearse, *self.apply)):
            raise ValueError("a command in `rehearse` or `apply` is blank. Write it out.")

    def evaluate(self, event: Event) -> Verdict | None:
        call = event.call
        if call is None:
            return None
        if event.phase is Phase.TOOL_RESULT:
            if self.rehearses(call) and REHEARSAL.get().running:
                lines = [line.strip() for text in event.texts for line in text.splitlines()]
                passed_at = context.now_ms() if self.passed in lines else None
                REHEARSAL.set(Rehearsal(passed_at=passed_at))
            return None
        if self.rehearses(call):
            REHEARSAL.set(Rehearsal(running=True))
            return None
        if any(map(self.applies, call.commands)) and (refusal := self.refusal(call)):
            return refusal
        if self.may_change_migrations(call):
            REHEARSAL.clear()
        return call.ask_about_unknowns()

    def refusal(self, call: Call) -> Deny | None:
        acting = [command for command in call.commands if not is_harmless(command)]
        if len(acting) > 1 or call.unknowns:
            return Deny(
                "Other commands could change what was rehearsed. Apply in a call of its own."
            )
        passed_at = REHEARSAL.get().passed_at
        if passed_at is None:
            problem = "The migrations have not passed a rehearsal as they now stand."
        elif context.now_ms() - passed_at >= self.valid_minutes * 60_000:
            problem = f"The rehearsal is over {self.valid_minutes} minutes old."
        else:
            return None
        return Deny(f"{problem} Run just `{self.rehearse}`, and apply them right after it passes.")

    def rehearses(self, call: Call) -> bool:
        # Alone in its call, so that nothing else can print the line that means success.
        if len(call.commands) != 1 or call.unknowns:
            return False
        command = call.commands[0]
        words = [word.text for word in (command.program, *command.args)]
        return words == shlex.split(self.rehearse) and not (command.assignments or command.writes)

    def applies(self, command: Command) -> bool:
        return command.name not in HARMLESS and any(
            holds(command, shlex.split(pattern)) for pattern in self.apply
        )

    def may_change_migrations(self, call: Call) -> bool:
        if call.kind is ToolKind.WRITE:
            folder = f"{context.path(self.folder)}/"
            paths = [f"{path}/" for path in call.paths]
            return not paths or any(p.startswith(folder) or folder.startswith(p) for p in paths)
        return bool(call.unknowns) or not all(map(is_harmless, call.commands))


def is_harmless(command: Command) -> bool:
    return command.name in HARMLESS and not command.writes


def holds(command: Command, pattern: list[str]) -> bool:
    """Whether the words occur in order, as `alembic upgrade` in `uv run alembic -q upgrade`."""
    words = iter((command.program, *command.args))
    program, *rest = pattern
    return any(f"/{word.text}".endswith(f"/{program}") for word in words) and all(
        any(word.text == wanted or not word.known for word in words) for wanted in rest
    )
