from typing import Annotated

from checkrein_sdk import Deny, Event, Param, Phase, Policy, State, Verdict, context

CALLS = State("calls", list[int])


class RateLimit(Policy, name="acme.rate_limit", on=Phase.TOOL_CALL, always=True):
    """Denies a tool call when `limit` of them were made in the last `window_seconds`."""

    limit: Annotated[int, Param("How many calls fit in the window.", minimum=1)] = 3
    window_seconds: Annotated[int, Param("How long a call counts.", minimum=1)] = 60

    def evaluate(self, event: Event) -> Verdict | None:
        now, seconds = context.now_ms(), self.window_seconds
        calls = [time for time in CALLS.get() if now - time < seconds * 1000]
        if len(calls) >= self.limit:
            return Deny(f"At most {self.limit} tool calls in {seconds} s. Wait, then try again.")
        CALLS.set([*calls, now])
        return None
