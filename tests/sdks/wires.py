"""Each wire, as its official SDK is commonly used."""

import json
import os

import anthropic
import openai
from google import genai
from google.genai import errors, types

GATEWAY = os.environ["GATEWAY_URL"]
PROMPT = {"role": "user", "content": "Do the task."}
SCHEMA = {
    "type": "object",
    "properties": {"command": {"type": "string"}},
    "required": ["command"],
    "additionalProperties": False,
}


class Chat:
    """`ask` adds the reply to the history, and returns its text and its (id, name, arguments)."""

    error, status_error, status = openai.APIError, openai.APIStatusError, "status_code"
    refusal = 402

    def __init__(self, token):
        self.client = openai.OpenAI(base_url=f"{GATEWAY}/v1", api_key=token, max_retries=0)
        self.history = [PROMPT]

    def ask(self, model, streamed):
        tool = {"name": "bash", "parameters": SCHEMA, "strict": True}
        request = {
            "model": model,
            "messages": self.history,
            "tools": [{"type": "function", "function": tool}],
        }
        if streamed:
            options = {"include_usage": True}
            with self.client.chat.completions.stream(**request, stream_options=options) as stream:
                reply = stream.get_final_completion()
        else:
            reply = self.client.chat.completions.create(**request)
        self.output_tokens = reply.usage.completion_tokens
        message = reply.choices[0].message
        self.history.append(message)
        calls = message.tool_calls or []
        return message.content, [
            (call.id, call.function.name, json.loads(call.function.arguments)) for call in calls
        ]

    def answer(self, call_id, text):
        self.history.append({"role": "tool", "tool_call_id": call_id, "content": text})

    def pieces(self, model):
        chunks = self.client.chat.completions.create(model=model, messages=[PROMPT], stream=True)
        return [chunk.choices[0].delta.content or "" for chunk in chunks]


class Responses(Chat):
    refusal = 400
    tools = ({"type": "function", "name": "bash", "parameters": SCHEMA, "strict": True},)

    def ask(self, model, streamed):
        reply = self.respond(streamed, model=model, input=self.history, store=False)
        self.history += reply.output
        return self.read(reply)

    def respond(self, streamed, **request):
        if not streamed:
            return self.client.responses.create(**request, tools=self.tools)
        with self.client.responses.stream(**request, tools=self.tools) as stream:
            numbers = [event.sequence_number for event in stream]
            assert numbers == list(range(len(numbers))), numbers
            return stream.get_final_response()

    def read(self, reply):
        self.output_tokens = reply.usage.output_tokens
        calls = [item for item in reply.output if item.type == "function_call"]
        return reply.output_text, [
            (call.call_id, call.name, json.loads(call.arguments)) for call in calls
        ]

    def answer(self, call_id, text):
        self.history.append({"type": "function_call_output", "call_id": call_id, "output": text})

    def pieces(self, model):
        events = self.client.responses.create(model=model, input=PROMPT["content"], stream=True)
        return [event.delta for event in events if event.type == "response.output_text.delta"]

    def count(self, model):
        return self.client.responses.input_tokens.count(model=model, input=[PROMPT]).input_tokens


class StoredResponses(Responses):
    """Leaves the history with the provider."""

    previous = openai.omit

    def ask(self, model, streamed):
        reply = self.respond(
            streamed, model=model, input=self.history, previous_response_id=self.previous
        )
        self.previous, self.history = reply.id, []
        return self.read(reply)


class Messages:
    error, status_error, status = anthropic.APIError, anthropic.APIStatusError, "status_code"
    refusal = 402

    def __init__(self, token):
        self.client = anthropic.Anthropic(base_url=GATEWAY, api_key=token, max_retries=0)
        self.history = [PROMPT]

    def ask(self, model, streamed):
        request = {
            "model": model,
            "max_tokens": 2000,
            "messages": self.history,
            "tools": [{"name": "bash", "input_schema": SCHEMA}],
        }
        if streamed:
            with self.client.messages.stream(**request) as stream:
                reply = stream.get_final_message()
        else:
            reply = self.client.messages.create(**request)
        self.output_tokens = reply.usage.output_tokens
        self.history.append({"role": "assistant", "content": reply.content})
        text = "".join(block.text for block in reply.content if block.type == "text")
        uses = [block for block in reply.content if block.type == "tool_use"]
        return text, [(use.id, use.name, use.input) for use in uses]

    def answer(self, call_id, text):
        result = {"type": "tool_result", "tool_use_id": call_id, "content": text}
        self.history.append({"role": "user", "content": [result]})

    def pieces(self, model):
        events = self.client.messages.create(
            model=model, max_tokens=2000, messages=[PROMPT], stream=True
        )
        return [event.delta.text for event in events if event.type == "content_block_delta"]

    def count(self, model):
        return self.client.messages.count_tokens(model=model, messages=[PROMPT]).input_tokens


class Gemini:
    error, status_error, status = errors.APIError, errors.APIError, "code"
    refusal = 400

    def __init__(self, token):
        self.client = genai.Client(api_key=token, http_options={"base_url": GATEWAY})
        self.history = [types.UserContent(PROMPT["content"])]

    def ask(self, model, streamed):
        tool = {"name": "bash", "parameters_json_schema": SCHEMA}
        config = {"tools": [{"function_declarations": [tool]}]}
        request = {"model": model, "contents": self.history, "config": config}
        if streamed:
            replies = list(self.client.models.generate_content_stream(**request))
        else:
            replies = [self.client.models.generate_content(**request)]
        self.output_tokens = replies[-1].usage_metadata.candidates_token_count
        parts = [part for reply in replies for part in reply.parts or []]
        self.history.append(types.ModelContent(parts))
        calls = [part.function_call for part in parts if part.function_call]
        text = "".join(part.text or "" for part in parts)
        return text, [(call, call.name, call.args) for call in calls]

    def answer(self, call, text):
        result = types.FunctionResponse(id=call.id, name=call.name, response={"output": text})
        self.history.append(types.UserContent(types.Part(function_response=result)))

    def pieces(self, model):
        replies = self.client.models.generate_content_stream(model=model, contents=self.history)
        return [reply.text or "" for reply in replies]

    def count(self, model):
        return self.client.models.count_tokens(model=model, contents=self.history).total_tokens
