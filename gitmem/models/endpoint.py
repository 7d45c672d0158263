"""Asking an OpenAI-compatible endpoint."""

import asyncio
import json
import re
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import openai

from gitmem.models.reply import MAX_REPLY_BYTES, Reply, Request, Unavailable, quoted, tokens
from gitmem.models.settings import ModelSettings

T = TypeVar("T")
TOO_LONG = r"(?i)context.{0,12}(?:length|size|window)|too (?:long|large)|too many tokens"


def run(work: Coroutine[Any, Any, T]) -> T:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return asyncio.run(work)
    with ThreadPoolExecutor(1) as pool:  # the caller has an event loop of its own
        return pool.submit(asyncio.run, work).result()


class Endpoint:
    """It sets no temperature and no token limit, since reasoning models refuse the usual ones."""

    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings
        self._refused = 0  # no JSON mode works everywhere, so each that is refused is given up for the rest of the run

    def ask(self, request: Request, seconds: float) -> Reply:
        return run(self._ask(request, seconds))

    async def _ask(self, request: Request, seconds: float) -> Reply:
        settings = self.settings
        key = settings.api_key or "none"  # the client insists on one, even for a local server
        try:
            # The client's own timeout is for each read, and a retry after one could be paid for twice.
            client = openai.AsyncOpenAI(api_key=key, base_url=settings.base_url or None, max_retries=0, timeout=None)
            async with client, asyncio.timeout(seconds):
                return await self._post(client, request)
        except TimeoutError:
            raise Unavailable(f"no reply within {seconds:.0f} s") from None
        except openai.APIStatusError as error:
            raise Unavailable(self._explain(error)) from None
        except openai.OpenAIError as error:
            raise Unavailable(f"the endpoint cannot be reached: {quoted(error.__cause__ or error, key)}") from None

    async def _post(self, client: openai.AsyncOpenAI, request: Request) -> Reply:
        strict = {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": request.schema}}
        formats: list[Any] = [strict, {"type": "json_object"}, openai.omit]
        while True:
            try:
                response = await client.chat.completions.with_raw_response.create(
                    model=self.settings.name,
                    messages=[
                        {"role": "system", "content": request.instructions},
                        {"role": "user", "content": request.data},
                    ],
                    response_format=formats[self._refused],
                )
                return self._read(response.content)
            except openai.APIStatusError as error:
                if error.status_code == 413 or (error.status_code == 400 and re.search(TOO_LONG, error.message)):
                    return Reply("", 0, 0, "the request is too long for the model", too_long=True)
                if error.status_code not in (400, 422) or self._refused == len(formats) - 1:
                    raise
                self._refused += 1

    def _read(self, body: bytes) -> Reply:
        """The client checks nothing, and a proxy may answer 200 with a web page."""
        try:
            found = json.loads(body[:MAX_REPLY_BYTES])
            choice = found["choices"][0]
            text, refusal = choice["message"].get("content"), choice["message"].get("refusal")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            shown = quoted(body.decode(errors="replace"), self.settings.api_key)
            raise Unavailable(f"the endpoint's answer is no chat completion: {shown}") from None
        usage = found.get("usage")
        reply = Reply(text if isinstance(text, str) else "", tokens(usage, "prompt_tokens"))
        reply = reply._replace(tokens_out=tokens(usage, "completion_tokens"))
        if refusal or choice.get("finish_reason") == "content_filter":
            return reply._replace(fault=f"the model refused: {quoted(refusal or 'content filter')}")
        if choice.get("finish_reason") == "length":
            return reply._replace(fault="the reply was cut off", too_long=True)
        return reply

    def _explain(self, error: openai.APIStatusError) -> str:
        detail = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        said = f"the endpoint answered {error.status_code} ({quoted(detail, self.settings.api_key)})"
        if error.status_code in (401, 403):
            return said + "; check OPENAI_API_KEY"
        if error.status_code in (400, 404):
            return said + f"; check OPENAI_BASE_URL, and MEMORY_LLM_MODEL, which is {self.settings.name}"
        return said
