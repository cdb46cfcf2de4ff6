"""Mentions as Label Studio takes them, in a file of tasks or from a server."""

from collections.abc import Sequence
from typing import Any

from nnertk.data import Entity


def results(text: str, entities: Sequence[Entity], labels: str = "label", target: str = "text") -> list[dict[str, Any]]:
    """`labels` and `target` are the names of the project's `Labels` and `Text` tags."""
    found = []
    for number, entity in enumerate(entities, 1):
        start, end = entity.char_span
        value = {"start": start, "end": end, "text": text[start:end], "labels": [entity.type]}
        found.append({"id": f"m{number}", "type": "labels", "from_name": labels, "to_name": target, "value": value})
    return found


def prediction(text: str, entities: Sequence[Entity], version: str, *names: str) -> dict[str, Any]:
    """The task's own score is its least sure mention's, so that sorting by it brings doubtful tasks first."""
    scores = [{} if entity.score is None else {"score": entity.score} for entity in entities]
    whole = {"score": min(score["score"] for score in scores if score)} if any(scores) else {}
    found = [result | score for result, score in zip(results(text, entities, *names), scores, strict=True)]
    return {"model_version": version, "result": found} | whole
