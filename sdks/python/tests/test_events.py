from typing import Any

import pytest
from probing import watching

from checkrein_sdk import (
    Call,
    ModelCall,
    Options,
    Origin,
    OutgoingRequest,
    Phase,
    RefUpdate,
    ToolDefinitions,
    ToolKind,
    Word,
    context,
)


def call_of(name: str, **arguments: object) -> Call:
    host, seen = watching(lambda event: event.call)
    host.tool(name, arguments)
    assert isinstance(seen[0], Call)
    return seen[0]


def test_a_command_is_the_hosts_reading() -> None:
    call = call_of("Bash", command="cd src && A=1 sudo /bin/rm *.o $X <in >../out")
    command = call.commands[-1]
    assert (call.kind, command.name, command.wrappers) == (ToolKind.SHELL, "rm", ["sudo"])
    assert command.args == [Word("*.o", glob=True), Word("$X", known=False)]
    assert command.assignments == [("A", Word("1"))]
    assert (command.reads, command.writes) == ([Word("/work/src/in")], [Word("/work/out")])
    assert (command.path("a/../b"), command.line) == ("/work/src/b", "/bin/rm *.o $X")


def test_a_relative_path_in_an_unknown_folder_is_unknown() -> None:
    command = call_of("Bash", command="cd $X && rm a").commands[-1]
    assert command.locate(Word("a")) == Word("a", known=False)
    assert command.locate(Word("/b/../a")) == Word("/a")


def test_what_cannot_be_known_is_asked_about() -> None:
    question = call_of("Bash", command="$CMD").ask_about_unknowns()
    assert question is not None
    assert "$CMD" in question.reason
    assert call_of("Bash", command="ls").ask_about_unknowns() is None


@pytest.mark.parametrize(("line", "has_more"), [("$A", False), ("$A; $B", True)])
def test_a_question_that_leaves_something_out_says_so(line: str, has_more: bool) -> None:
    call = call_of("Bash", command=line)
    question = call.ask_about_unknowns()
    assert question is not None
    assert (", and 1 more" in question.reason) == has_more
    assert call.pin("a") == f"a (call {call.digest[:16]})"


def test_other_tools_give_their_paths_and_urls() -> None:
    write, fetch = call_of("Write", file_path="a"), call_of("WebFetch", url="https://example.com/")
    assert (write.kind, write.paths, write.scripts) == (ToolKind.WRITE, ["/work/a"], [])
    assert (fetch.urls, fetch.provider_side) == (["https://example.com/"], False)
    assert write.digest == call_of("Write", file_path="a").digest != fetch.digest


@pytest.mark.parametrize(
    ("arguments", "asks", "roots"),
    [
        ({"read_roots": [], "network_access": False}, False, []),
        ({"read_roots": ["/a"], "writable_roots": ["b", 1]}, True, ["/a", "b"]),
        ({"beyond_sandbox": True}, True, []),
        ({"sandbox_permissions": "require_escalated"}, True, []),
    ],
)
def test_a_call_may_ask_for_rights(arguments: Any, asks: bool, roots: list[str]) -> None:
    call = call_of("shell", command="ls", **arguments)
    assert (call.asks_for_rights, call.roots) == (asks, roots)


def test_only_the_users_own_message_is_a_prompt() -> None:
    host, seen = watching(lambda event: event.is_user_prompt)
    host.request("hi")
    host.event(Phase.REQUEST, "hi", origin=Origin.AGENT)
    host.event(Phase.REQUEST, {"user_content": "hi", "system": True})
    host.event(Phase.RESPONSE, "hi", origin=Origin.USER)
    assert seen == [True, False, False, False]


def test_each_phase_shows_its_own_parts() -> None:
    host, seen = watching(lambda event: event)
    host.shell("ls", result="a.txt")
    host.event(Phase.RESPONSE, "Done.", turn_final=True)
    host.event(Phase.NETWORK, {"host": "example.com", "port": 443})
    host.event(Phase.TOOL_CALL, {"name": "Read"}, restored={"[A_1]": "A"})
    result, response, network, call = seen
    assert (result.texts, result.call.scripts, result.destination) == (["a.txt"], ["ls"], None)
    assert (response.turn_final, response.call) == (True, None)
    assert (network.destination, call.restored) == (("example.com", 443), {"[A_1]": "A"})


def test_a_model_call_is_typed_and_names_the_model_in_use() -> None:
    host, seen = watching(lambda event: (event.data_as(ModelCall), context.model()))
    host.event(Phase.LLM_REQUEST, {"model": "m", "input_tokens": 7})
    assert seen == [(ModelCall(model="m", input_tokens=7), "m")]


def test_a_changed_file_has_its_facts_and_its_texts() -> None:
    host, seen = watching(
        lambda event: [(it.kind, it.renamed_from, it.before(), it.after()) for it in event.changes]
    )
    change = {"path": "/work/b", "kind": "renamed", "from": "/work/a", "after": "text"}
    host.event(Phase.FILE_CHANGE, {"changes": [change]})
    host.request("hi")
    assert seen == [[("renamed", "/work/a", None, "text")], []]


def test_a_push_and_a_list_of_tools_are_read_into_their_types() -> None:
    where = {"host": "example.com", "port": 443, "method": "POST", "path": "/a"}
    host, seen = watching(lambda event: (event.destination, event.data_as(OutgoingRequest).refs))
    host.event(Phase.HTTP_REQUEST, {**where, "refs": [{"name": "refs/heads/a", "change": "force"}]})
    forced = RefUpdate(name="refs/heads/a", old="", new="", change="force")
    assert seen == [(("example.com", 443), [forced])]

    host, seen = watching(lambda event: event.data_as(ToolDefinitions).tools[0].input_schema)
    host.event(Phase.TOOL_DEFINITIONS, {"tools": [{"name": "a", "input_schema": {"b": [1]}}]})
    assert seen == [{"b": [1]}]


def test_a_malformed_event_fails_with_the_hosts_message() -> None:
    with pytest.raises(ValueError, match="wrong shape"):
        watching(id)[0].event(Phase.NETWORK, {"host": "example.com"})


def test_a_missing_host_says_how_to_name_one(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("CHECKREIN", "/nonexistent/checkrein")
    with pytest.raises(FileNotFoundError, match="set CHECKREIN"):
        watching(id)[0].request("hi")


def test_options_may_be_bundled_attached_or_apart() -> None:
    line = "a -vXGET --method=PUT b --method POST - -- -f"
    split = Options.parse(map(Word, line.split()), ["-X", "--method"])
    assert [word.text for word in split.values("-X", "--method")] == ["GET", "PUT", "POST"]
    assert [word.text for word in split.operands] == ["a", "b", "-", "-f"]
    assert (split.has("-v"), split.has("-f")) == (True, False)


def test_leading_options_end_at_the_subcommand() -> None:
    split = Options.parse(map(Word, ["-C", "dir", "push", "-f"]), ["-C"], leading=True)
    assert split.operands == [Word("push"), Word("-f")]
