import pytest

from checkrein_sdk.testing import FakeHost
from policy import RehearseFirst


@pytest.fixture
def rehearsed() -> FakeHost:
    host = FakeHost(RehearseFirst(rehearse="make rehearse", passed="rehearsal passed"))
    host.shell("make rehearse")
    host.shell("make rehearse", result="3 migrations ran\nrehearsal passed\n")
    return host


def test_a_rehearsal_is_good_for_one_application(rehearsed: FakeHost) -> None:
    assert rehearsed.shell("alembic upgrade head").decision == "ALLOW"
    assert "Run just `make rehearse`" in rehearsed.shell("alembic upgrade head").reason


def test_a_sub_agents_edit_voids_the_rehearsal(rehearsed: FakeHost) -> None:
    rehearsed.session, rehearsed.ancestors = "child", ["session"]
    rehearsed.tool("Write", {"file_path": "migrations/0004.py", "content": ""})
    rehearsed.session, rehearsed.ancestors = "session", []
    assert rehearsed.shell("alembic upgrade head").decision == "DENY"


def test_a_blank_command_is_refused_at_load() -> None:
    with pytest.raises(ValueError, match="is blank"):
        FakeHost(RehearseFirst(rehearse=" ", passed="ok"))
