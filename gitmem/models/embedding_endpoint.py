"""Vectors from an OpenAI-compatible endpoint, which Gemini has too."""

from __future__ import annotations

import asyncio
import base64
import json
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import openai

from gitmem.models.endpoint import TOO_LONG, run
from gitmem.models.reply import Refused, Unavailable, quoted

if TYPE_CHECKING:
    from gitmem.models.embedding import Hosted

MAX_INPUTS, MAX_BYTES = 100, 250_000  # Gemini's limit; and a token is at least a byte, of which OpenAI takes 300,000
QUERY_SECONDS = 10  # someone is waiting
RETRIES = 3  # of a batch, after 429 or 5xx
SHORTEST = 100  # characters; a text that is refused at this length is not refused for its length


def vectors(model: Hosted, texts: Sequence[str], *, patient: bool) -> tuple[Any, int]:
    """A row for each text, and how many were too long for the model. Those get the mean of their halves."""
    found = run(_vectors(model, texts, patient))
    if len({len(row) for row, _ in found}) != 1:
        raise Unavailable(f"{model.name} gave vectors of different sizes")
    return np.array([row for row, _ in found]), sum(cut for _, cut in found)


async def _vectors(model: Hosted, texts: Sequence[str], patient: bool) -> list[tuple[Any, bool]]:
    seconds = model.settings.timeout if patient else min(model.settings.timeout, QUERY_SECONDS)
    options: dict[str, Any] = {"base_url": model.url, "max_retries": RETRIES * patient, "timeout": None}
    try:
        async with openai.AsyncOpenAI(api_key=model.key or "none", **options) as client:
            return await _ask(client, model, texts, seconds)
    except TimeoutError:
        raise Unavailable(f"{model.name} gave no reply within {seconds:g} s") from None
    except openai.APIStatusError as error:
        detail = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        advice = {401: model.variable, 403: model.variable, 404: "the model's name and the URL"}.get(error.status_code)
        said = f"{model.name} answered {error.status_code} ({quoted(detail, model.key)})"
        failure = Refused if error.status_code in (400, 413, 422) else Unavailable
        raise failure(f"{said}; check {advice}" if advice else said) from None
    except openai.OpenAIError as error:
        raise Unavailable(f"{model.name} cannot be reached: {quoted(error.__cause__ or error, model.key)}") from None


async def _ask(
    client: openai.AsyncOpenAI, model: Hosted, texts: Sequence[str], seconds: float
) -> list[tuple[Any, bool]]:
    if len(texts) <= MAX_INPUTS and sum(len(text.encode()) for text in texts) <= MAX_BYTES:
        try:
            async with asyncio.timeout(seconds):
                response = await client.embeddings.with_raw_response.create(
                    model=model.model,
                    input=[text.strip() or "-" for text in texts],
                    encoding_format="float",  # not every endpoint has base64, which the client would ask for
                    dimensions=model.settings.dimensions or openai.omit,
                )
            return [(row, False) for row in _read(model, response.content, len(texts))]
        except openai.APIStatusError as error:
            too_long = error.status_code == 413 or re.search(rf"{TOO_LONG}|maximum.{{0,30}}tokens", error.message)
            if not too_long or error.status_code == 429 or (len(texts) == 1 and len(texts[0]) < SHORTEST):
                raise
    if len(texts) == 1:
        halves = await _ask(client, model, [texts[0][: len(texts[0]) // 2], texts[0][len(texts[0]) // 2 :]], seconds)
        return [(np.mean([row for row, _ in halves], axis=0), True)]
    middle = len(texts) // 2 if len(texts) <= MAX_INPUTS else MAX_INPUTS
    return await _ask(client, model, texts[:middle], seconds) + await _ask(client, model, texts[middle:], seconds)


def _read(model: Hosted, body: bytes, count: int) -> Any:
    """The client checks nothing. Gemini leaves out an index of 0."""
    try:
        items = sorted(json.loads(body)["data"], key=lambda item: item.get("index") or 0)
        given = (item["embedding"] for item in items)
        rows = np.array([np.frombuffer(base64.b64decode(v), "<f4") if isinstance(v, str) else v for v in given], "f4")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        shown = quoted(body[:2_000].decode(errors="replace"), model.key)
        raise Unavailable(f"the answer of {model.name} has no vectors: {shown}") from None
    if rows.ndim != 2 or len(rows) != count or not (np.abs(rows) < 1e15).all() or not rows.any(axis=1).all():
        raise Unavailable(f"{model.name} did not give one vector for each of {count} texts")
    return rows
