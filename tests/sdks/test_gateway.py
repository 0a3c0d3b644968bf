"""The official SDKs against a gateway that `tests/end_to_end/serve/sdks.rs` has started."""

import os
import unittest

import wires

ANSWER = "All done."


class Case(unittest.TestCase):
    wire = getattr(wires, os.environ["WIRE"])

    def setUp(self):
        self.tokens = os.environ["SESSION_TOKENS"].split()

    def connect(self, token=None):
        agent = self.wire(token or self.tokens[0])
        self.addCleanup(agent.client.close)
        return agent

    def work(self, model, streamed):
        """The model makes one call that is allowed and one that is denied, and then answers."""
        agent = self.connect()
        _, [(call_id, name, arguments)] = agent.ask(model, streamed)
        self.assertEqual((name, arguments), ("bash", {"command": "ls 'é'"}))
        agent.answer(call_id, "files")
        _, [(call_id, name, arguments)] = agent.ask(model, streamed)
        self.assertRegex(name, "^policy_denied_")
        self.assertEqual(arguments, {})
        agent.answer(call_id, "unknown tool")
        self.assertEqual(agent.ask(model, streamed), (ANSWER, []))
        self.assertEqual(agent.output_tokens, 100)


class Prompt(Case):
    """The gateway has sent no keep-alive, so an error has its own status."""

    def fails(self, token, model, status, words):
        for streamed in (False, True):
            with self.assertRaisesRegex(self.wire.status_error, words) as caught:
                self.connect(token).ask(model, streamed)
            self.assertEqual(getattr(caught.exception, self.wire.status), status)

    def test_tools(self):
        self.work("m1", streamed=False)

    def test_tools_through_the_stream_helper(self):
        self.work("m1", streamed=True)

    def test_plain_stream(self):
        self.assertEqual("".join(self.connect().pieces("m1")), ANSWER)

    def test_bad_token(self):
        self.fails("wrong", "m1", 401, "no valid token")

    def test_spent_budget(self):
        self.fails(self.tokens[1], "dear", self.wire.refusal, "budget")

    def test_provider_error(self):
        self.fails(None, "broken", 422, "out of order")


class Listing(Case):
    def test_models(self):
        models = self.connect().client.models
        [own] = [model.id for model in models.list() if model.id.endswith("m1")]
        self.assertEqual(models.retrieve(own).id, own)


class Counting(Case):
    def test_count(self):
        self.assertIn(self.connect().count("m1"), range(4, 100))


class Late(Case):
    """Keep-alives come before the provider has begun."""

    def test_tools(self):
        self.work("slow", streamed=True)

    def test_provider_error(self):
        with self.assertRaisesRegex(self.wire.error, "out of order"):
            self.connect().ask("slow-broken", streamed=True)
