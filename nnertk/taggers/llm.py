"""An LLM behind an OpenAI-compatible endpoint as a `Tagger`."""

import hashlib
import logging
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from pathlib import Path
from threading import Event

import orjson

from nnertk.data import Entity, Mention, Record, Span
from nnertk.data.strings import align_strings
from nnertk.data.tokens import tokens_touched
from nnertk.errors import plural
from nnertk.io.extras import import_extra
from nnertk.io.type_names import type_key
from nnertk.taggers.base import Answer, Profile
from nnertk.taggers.llm_cache import ReplyCache
from nnertk.taggers.llm_client import Endpoint, read_key
from nnertk.taggers.llm_file import LlmFile, read_llm_file
from nnertk.taggers.llm_prompt import Prompt, Reply, estimate_tokens
from nnertk.taggers.spelling import sentence_text

_LOG = logging.getLogger("nnertk")


def llm_profile(path: Path) -> Profile:
    file = read_llm_file(path)
    prompt = Prompt(file)
    import_extra("openai", "llm", path)
    return Profile(
        name=file.settings.model,
        kind="an LLM",
        types=sorted(file.settings.types),
        can_nest=True,
        fingerprint=_digest(file, prompt, "")[:12],
        has_scores=False,
        notice=_notice(file, prompt),
    )


class LlmTagger:
    """A string that the LLM lists has probability 1 at each place where the sentence spells it."""

    can_nest = True

    def __init__(self, path: Path) -> None:
        self._file = read_llm_file(path)
        self._prompt = Prompt(self._file)
        self._endpoint = Endpoint(self._file)
        self._cache = ReplyCache(self._file.cache)
        self._has_announced = False
        self.types = sorted(self._file.settings.types)
        self._types_by_key = {type_key(name): name for name in self.types}

    def announce(self, sentences: Iterable[Record]) -> None:
        """Say where the text will go, and how much of it is not in the cache."""
        tokens = {}
        for sentence in sentences:
            text, _ = sentence_text(sentence)
            digest = self._digest(text)
            if text.strip() and not self._cache.get(digest):
                tokens[digest] = estimate_tokens(text)
        self._warn_of_sending(tokens.values())
        self._has_announced = True

    def tag(self, sentences: Sequence[Record]) -> Iterator[Answer]:
        spelled = [sentence_text(sentence) for sentence in sentences]
        replies = self._replies({text: None for text, _ in spelled if text.strip()})
        failures: Counter[str] = Counter()
        strings: Counter[str] = Counter()
        answers: list[Answer] = []
        for text, words in spelled:
            reply = replies.get(text, Reply([]))
            if reply.failure:
                failures[reply.failure] += 1
            answers.append(None if reply.failure else self._aligned(reply, text, words, strings))
        self._report(sum(text in replies for text, _ in spelled), failures, strings)
        return iter(answers)

    def _replies(self, texts: Collection[str]) -> dict[str, Reply]:
        replies = {text: reply for text in texts if (reply := self._cache.get(self._digest(text)))}
        unsent = [text for text in texts if text not in replies]
        if unsent and not self._has_announced:
            self._warn_of_sending([estimate_tokens(text) for text in unsent])
        has_stopped = Event()

        def ask(text: str) -> None:
            if has_stopped.is_set():
                return
            try:
                replies[text] = self._endpoint.ask(self._prompt.request(text))
                self._cache.put(self._digest(text), replies[text])
            except BaseException:
                has_stopped.set()
                raise

        with ThreadPoolExecutor(self._file.settings.concurrency) as threads:
            try:
                for future in as_completed([threads.submit(ask, text) for text in unsent]):
                    future.result()
            finally:  # After a fault or Ctrl-C, only the requests under way finish, and they are cached.
                has_stopped.set()
        return replies

    def _aligned(self, reply: Reply, text: str, words: list[Span], strings: Counter[str]) -> dict[Mention, float]:
        """The reply's mentions, in words. `strings` counts what became of those that it lists."""
        entities = []
        for listed in reply.entities:
            type_ = listed.type if listed.type in self.types else self._types_by_key.get(type_key(listed.type))
            if type_:
                entities.append(Entity(type=type_, text=listed.text))
        alignment = align_strings(Record(text=text, entities=entities))
        strings["listed"] += len(reply.entities)
        strings["untyped"] += len(reply.entities) - len(entities)
        strings["unspelled"] += len(alignment.missing)
        return {entity.char_mention.moved(partial(tokens_touched, words)): 1.0 for entity in alignment.entities}

    def _report(self, sentences: int, failures: Counter[str], strings: Counter[str]) -> None:
        model = self._file.settings.model
        if failures:
            reasons = ", ".join(f"{times:,} {reason}" for reason, times in failures.most_common())
            _LOG.warning(
                f"{model} leaves {failures.total():,} of {plural(sentences, 'sentence')} unknown: {reasons}. "
                "They are not sent again until the prompt or the parameters change."
            )
        if strings["unspelled"] or strings["untyped"]:
            _LOG.warning(
                f"{model} listed {plural(strings['listed'], 'string')}. Left out: {strings['unspelled']:,} that the "
                f"text does not spell, and {strings['untyped']:,} of a type that was not asked for."
            )

    def _warn_of_sending(self, tokens_of_texts: Collection[int]) -> None:
        if requests := len(tokens_of_texts):
            tokens = sum(tokens_of_texts) + requests * self._prompt.tokens
            amount = f"{plural(requests, 'request')}, of about {tokens:,} tokens in all, without the replies"
            _LOG.warning(f"Sending text to {_destination(self._file)}: {amount}.")

    def _digest(self, text: str) -> str:
        return _digest(self._file, self._prompt, text)


def _digest(file: LlmFile, prompt: Prompt, text: str) -> str:
    """Of all that a reply depends on. The key is no part of it."""
    request = [file.settings.url.rstrip("/"), prompt.request(text)]
    return hashlib.sha256(orjson.dumps(request, option=orjson.OPT_SORT_KEYS)).hexdigest()


def _destination(file: LlmFile) -> str:
    settings = file.settings
    key = f", with the key in {settings.key_name}" if read_key(file) else ""
    return f"{settings.model} at {settings.url}{key}"


def _notice(file: LlmFile, prompt: Prompt) -> str:
    return (
        f"Each sentence that is not in the cache is sent to {_destination(file)}. "
        f"About {prompt.tokens:,} tokens of instructions go with each."
    )
