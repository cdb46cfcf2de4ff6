"""Mentions as Label Studio takes them, in a file of tasks or from a server."""

from collections.abc import Sequence
from typing import Any

from nnertk.data import Entity


def results(text: str, entities: Sequence[Entity], labels: str = "label", target: str = "text") -> list[dict[str, Any]]:
    """`labels` and `target` are the names of the project's `Labels` and `Text` tags. No entity may have a gap."""
    found = []
    for number, entity in enumerate(entities, 1):
        start, end = entity.char_span
        value = {"start": start, "end": end, "text": text[start:end], "labels": [entity.type]}
        found.append({"id": f"m{number}", "type": "labels", "from_name": labels, "to_name": target, "value": value})
    return found


def prediction(text: str, entities: Sequence[Entity], version: str, *names: str) -> dict[str, Any]:
    """The task's score is its least sure mention's, so that sorting by it brings doubtful tasks first."""
    found = results(text, entities, *names)
    scores = []
    for result, entity in zip(found, entities, strict=True):
        if entity.score is not None:
            result["score"] = entity.score
            scores.append(entity.score)
    task: dict[str, Any] = {"model_version": version, "result": found}
    if scores:
        task["score"] = min(scores)
    return task
