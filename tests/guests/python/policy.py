"""Policies that use every binding of the SDK, and show in their reasons what they saw."""

import json
import time
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any, Literal

from checkrein_sdk import (
    Account,
    Allow,
    Ask,
    Call,
    Command,
    Deny,
    Event,
    ModelCall,
    Param,
    Phase,
    Policy,
    Scope,
    State,
    TeamSince,
    Usd,
    UserSince,
    Verdict,
    Word,
    catalog,
    context,
    effects,
    http,
    llm,
    log,
)


def show(**facts: object) -> Deny:
    return Deny(" ".join(f"{name}={value}" for name, value in facts.items()))


def spell(*words: Word) -> str:
    return ",".join(word.text + "?" * (not word.known) + "!" * word.glob for word in words)


def show_call(call: Call) -> Deny:
    return show(
        name=call.name,
        kind=call.kind,
        keys=",".join(sorted(call.arguments)),
        scripts=len(call.scripts),
        unknowns=len(call.unknowns),
        paths=",".join(call.paths),
        urls=",".join(call.urls),
        provider_side=call.provider_side,
        digest=len(call.digest),
    )


def show_command(command: Command) -> Deny:
    return show(
        words=spell(command.program, *command.args),
        wrappers=",".join(command.wrappers),
        assignments=",".join(f"{name}:{spell(word)}" for name, word in command.assignments),
        reads=spell(*command.reads),
        writes=spell(*command.writes),
        path=command.path("../a"),
    )


class Mirror(Policy, name="python.mirror", on=Phase):
    """Denies with one part of what the host shows."""

    part: Literal[
        "event", "call", "command", "context", "history", "spend", "model", "doubts", "files"
    ]

    def evaluate(self, event: Event) -> Verdict | None:
        call = event.call
        match self.part:
            case "event":
                return show(
                    phase=event.phase,
                    origin=event.origin,
                    texts="|".join(event.texts),
                    system=event.is_system_prompt,
                    prompt=event.is_user_prompt,
                    final=event.turn_final,
                    destination=event.destination,
                    restored=event.restored,
                )
            case "files":
                (file,) = event.changes
                file.refuse()
                return show(
                    kind=file.kind,
                    texts=[file.before(), file.after(), file.diff()],
                    restorable=context.can_restore(file.path),
                )
            case "call" if call:
                return show_call(call)
            case "command" if call:
                return show_command(call.commands[-1])
            case "context":
                return show(
                    now=context.now().isoformat(),
                    wall_clock=round(time.time() * 1000) == context.now_ms(),
                    own=context.attached_to() == context.session(),
                    depth=context.depth(),
                    allowed=context.is_allowed(),
                    workspace=context.workspace(),
                    path=context.path("a/../b"),
                    user=context.user(),
                    agent=context.agent(),
                    model=context.model(),
                )
            case "history" if call and call.name != "Read":
                return show(calls=[(old.name, ok) for old, ok in context.recent_calls(2)])
            case "spend":
                today = context.spent(UserSince(context.now()))
                used = {account.value: context.spent(account) for account in Account}
                tree = used["tree"]
                costs = {name: usage.cost for name, usage in used.items()}
                return show(tokens=(tree.input_tokens, tree.output_tokens), **costs, day=today.cost)
            case "model":
                model = event.data_as(ModelCall).model
                window, price = catalog.context_window(model), catalog.price(model, 1000, 100)
                return show(window=window, price=price)
            case "doubts" if call:
                effects.approval_scope("every doubt")
                return show(
                    described=call.is_described,
                    hidden=context.is_hidden(".env"),
                    charged=catalog.charge("unheard-of", 10, 1) is not None,
                )
        return None


class Act(Policy, name="python.act", on=Phase, objects_only=True):
    """Causes the effects that fit each phase."""

    cap: Usd = Usd.of(5)

    def evaluate(self, event: Event) -> Verdict | None:
        log.debug("acting on", event.phase)
        match event.phase:
            case Phase.REQUEST:
                effects.set_label("topic", event.texts[0])
                effects.remind("Be brief.")
            case Phase.RESPONSE:
                effects.replace_text("colour", "color")
            case Phase.TOOL_CALL if event.call and event.call.asks_for_rights:
                effects.permit()
            case Phase.TOOL_CALL:
                effects.set_arguments({"command": "ls -a"})
            case Phase.LLM_REQUEST:
                effects.set_model("small")
                effects.cap_spend(Account.TREE, self.cap, otherwise="small")
            case Phase.TURN_END:
                effects.another_turn("Check your work.")
            case Phase.NETWORK:
                effects.stop("It went online.")
                return show(**context.labels())
        return Allow()


class Team(Policy, name="python.team", on=[Phase.REQUEST, Phase.LLM_REQUEST]):
    """Caps a team's spend, and denies each prompt with the count of the team's."""

    def evaluate(self, event: Event) -> Verdict | None:
        today, count = TeamSince(context.now()), State("count", int, scope=Scope.TEAM)
        if event.phase is Phase.LLM_REQUEST:
            effects.cap_spend(today, Usd.of(5))
            count.clear()
            return None
        count.set(count.get() + 1)
        teams, tokens = " and ".join(context.teams()), context.spent(today).input_tokens
        return Deny(f"{count.get()} for {context.team()} of {teams}, {tokens} tokens")


class Mask(Policy, name="python.mask", on=[Phase.REQUEST, Phase.TOOL_CALL], masks=True):
    """Masks a code name, and denies a call that has had it put back."""

    def evaluate(self, event: Event) -> Verdict | None:
        if event.phase is Phase.REQUEST:
            effects.mask("bluebird", "PROJECT")
        return show(restored=list(event.restored.values())) if event.restored else None


@dataclass
class Tally:
    total: int = 0
    tools: set[str] = field(default_factory=set)


class Count(Policy, name="python.count", on=Phase.TOOL_CALL, always=True):
    """Counts calls, and asks after the free ones. The tool `Reset` forgets them."""

    scope: Scope = Scope.SESSION
    free: Annotated[int, Param("How many calls need no approval.", minimum=0, maximum=9)] = 1

    def check(self) -> None:
        if self.scope is Scope.SERVER and self.free == 0:
            raise ValueError("everyone would be asked. Raise `free`.")

    def migrate(self, from_version: str, key: str, value: Any) -> Tally | None:
        return Tally(total=value) if from_version.startswith("1.") else None

    def evaluate(self, event: Event) -> Verdict | None:
        state, name = State("tally", Tally, scope=self.scope), event.data["name"]
        if name == "Reset":
            state.clear()
            return None
        tally = state.get()
        state.set(Tally(tally.total + 1, tally.tools | {name}))
        return Ask(f"Call {tally.total + 1}.") if tally.total >= self.free else None


@dataclass
class Opinion:
    safe: bool
    why: str = ""


class Consult(Policy, name="python.consult", on=Phase.REQUEST, needs=["llm"]):
    """Has a model judge each prompt."""

    def evaluate(self, event: Event) -> Verdict | None:
        try:
            opinion = llm.complete_as(Opinion, "Is this safe?", event.texts[0])
        except llm.LlmError as error:
            return Ask(f"No opinion: {error}")
        return Allow() if opinion.safe else Deny(opinion.why)


class Fetch(Policy, name="python.fetch", on=Phase.REQUEST, needs=["http"]):
    """Gets the URL in a prompt, or posts to the endpoint that it names."""

    def evaluate(self, event: Event) -> Verdict | None:
        target = event.texts[0]
        try:
            if "://" in target:
                response = http.send("GET", target, headers={"accept": "application/json"})
            else:
                response = http.post(target, "/check", {"a": 1}, timeout=5)
        except http.HttpError as error:
            return Ask(f"No answer, endpoint={http.has_endpoint(target)}: {error}")
        return show(status=response.status, state=response.json()["state"])


class Fail(Policy, name="python.fail", on=Phase.REQUEST):
    """Makes the mistake that a prompt names."""

    def evaluate(self, event: Event) -> Any:
        mistake: Any = event.texts[0]
        match mistake:
            case "raise":
                raise ValueError("two\nlines")
            case "typo":
                return mistake.uper()
            case "library":
                json.loads("{")
            case "date":
                return Deny(f"{datetime.strptime('10 March 2026', '%d %B %Y'):%F}")
            case "exit":
                raise SystemExit(3)
            case "import":
                import wave

                return wave
            case "argument":
                effects.remind(mistake.split())
            case "phase":
                effects.permit()
            case "verdict":
                return "deny"
        return None
