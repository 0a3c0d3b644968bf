from checkrein_sdk import Deny
from checkrein_sdk.testing import FakeHost
from policy import RateLimit


def test_a_call_over_the_limit_is_denied_until_the_window_has_passed() -> None:
    host = FakeHost(RateLimit(limit=2))
    assert host.shell("ls").decision == "ALLOW"
    assert host.shell("ls").decision == "ALLOW"
    assert host.shell("ls").verdict == Deny("At most 2 tool calls in 60 s. Wait, then try again.")

    host.advance(seconds=60)
    assert host.shell("ls").decision == "ALLOW"
