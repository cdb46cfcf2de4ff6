"""Checking annotated files: doubtful labels, strings with several types, and agreement between annotators."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, combinations
from typing import Any

from nnertk.annotation.doubts import Finding, Strings, findings
from nnertk.annotation.explanations import explain, verdict_of
from nnertk.annotation.held_out import held_out_probabilities
from nnertk.annotation.reports import AuditReport, Doubt
from nnertk.config.configure import Choice
from nnertk.config.resolve import configure
from nnertk.data import Mention, Record, gaps_of
from nnertk.data.partial import coverage_of
from nnertk.data.raw import as_sentences
from nnertk.errors import InputError, plural, valid_utf8
from nnertk.evaluation.scores import Counts
from nnertk.io.datasets import Data, load_annotated, path_of
from nnertk.models import model_class
from nnertk.nn.devices import choose_device
from nnertk.training.corpus import for_training, report_scored
from nnertk.training.log import Listener

_QUICK = {"min_epochs": 10, "min_steps": 400, "input_dropout": 0.3, "softmax_margin": False}
"""The margin would make every unlabelled span look likelier than it is."""
_CHOOSES_A_NETWORK = {"model", "encoder", "word_layer", "span_layer"}


def audit_files(
    files: Sequence[Data], choices: Iterable[Choice], folds: int, device: str, listener: Listener, min_score: float
) -> AuditReport:
    if folds < 2:
        raise InputError(f"folds={folds}", "nothing would be held out", "Give 2 or more.")
    if not 0 <= min_score <= 1:
        raise InputError(f"minimum score {min_score}", "a doubt's score is from 0 to 1", "Give such a number.")
    choices = list(choices)
    given = {choice.key for choice in choices}
    preset = None if given & _CHOOSES_A_NETWORK else "fast"
    settings = configure(choices, preset)
    if settings.encoder == "lstm":
        choices = [Choice(key, value, "audit") for key, value in _QUICK.items() if settings.uses(key)] + choices
    corpora: dict[str, list[Record]] = {}
    raw_places: set[str] = set()
    for number, data in enumerate(files, 1):
        name = valid_utf8(path_of(data) or f"records {number}")
        records = load_annotated(data, name)
        report_scored(records, listener.warn)
        raw_places.update(record.place for record in records if record.tokens is None)
        corpora[name] = list(as_sentences(records, listener.warn))
    sentences = [sentence for corpus in corpora.values() for sentence in corpus]
    strings = Strings(sentences)
    plain = [for_training(sentence) for sentence in sentences]
    held_out = held_out_probabilities(plain, choices, preset, folds, choose_device(device), listener)
    finds_gaps = model_class(settings.model).learns_gaps and settings.uses("gap_window")
    with_gaps = sum(entity.has_gaps for sentence in sentences for entity in sentence.entities or ())
    if with_gaps and not finds_gaps:
        unchecked = plural(with_gaps, "label")
        listener.note(f"The {settings.model} model cannot find gaps, so it does not check {unchecked} with gaps.")
    found: list[tuple[Finding, Record, Mapping[Mention, float]]] = []
    for sentence, probabilities in zip(sentences, held_out, strict=True):
        in_sentence = sorted(findings(sentence, probabilities, strings, finds_gaps))
        found += [(finding, sentence, probabilities) for finding in in_sentence]
    if weak := sum(finding.score < min_score for finding, _, _ in found):
        listener.note(f"Left out {plural(weak, 'doubt')} with a score under {min_score:g}.")
    doubts = []
    explained = []
    for finding, sentence, probabilities in sorted(found, key=lambda entry: -entry[0].score):
        if finding.score >= min_score:
            doubts.append(_doubt(finding, sentence, sentence.place in raw_places, strings))
            explained.append(explain(finding, sentence, probabilities, strings))
    return AuditReport(doubts, _typed_differently(strings), _agreement(corpora), explained, list(corpora))


def _doubt(finding: Finding, sentence: Record, is_raw: bool, strings: Strings) -> Doubt:
    def described(mention: Mention) -> dict[str, Any]:
        entity = sentence.entity(mention)
        placed = entity.char_mention if is_raw else mention
        fields = {"start": placed.start, "end": placed.end, "type": mention.type, "text": entity.text}
        if placed.gaps:
            fields["fragments"] = [list(fragment) for fragment in placed.fragments]
        return fields

    return Doubt(
        file=valid_utf8(sentence.file),
        line=sentence.line,
        **described(finding.mention),
        verdict=str(verdict_of(finding)),
        score=round(finding.score, 4),
        suggestion=finding.suggestion and described(finding.suggestion),
        elsewhere=dict(strings.elsewhere(sentence, finding.mention)[0].most_common()),
        context="".join(map(str.__add__, ["", *gaps_of(sentence)], sentence.words)),
    )


def _typed_differently(strings: Strings) -> dict[str, dict[str, int]]:
    """Those with the most labels outside their commonest type come first. One that always has both is left out."""
    mixed = [
        (string, types)
        for string, types in strings.types.items()
        if len(types) > 1 and min(types.values()) < strings.occurrences[string]
    ]
    mixed.sort(key=lambda pair: max(pair[1].values()) - pair[1].total())
    return {" ".join(string): dict(types.most_common()) for string, types in mixed}


def _agreement(corpora: Mapping[str, list[Record]]) -> dict[tuple[str, str], dict[str, Counts]]:
    """A type counts in a sentence if both files are complete for it there."""
    keyed = {name: _by_text(corpus) for name, corpus in corpora.items()}
    agreement = {}
    for (first, ours), (second, theirs) in combinations(keyed.items(), 2):
        counts = defaultdict[str, Counts](Counts)
        for key in ours.keys() & theirs.keys():
            our_mentions = _by_characters(ours[key])
            their_mentions = _by_characters(theirs[key])
            for mention in our_mentions | their_mentions:
                if coverage_of(ours[key]).covers(mention.type) and coverage_of(theirs[key]).covers(mention.type):
                    for name in ("", mention.type):
                        counts[name].add(our_mentions & {mention}, their_mentions & {mention})
        if counts:
            agreement[first, second] = dict(sorted(counts.items()))
    return agreement


def _by_text(sentences: Iterable[Record]) -> dict[tuple[str, int], Record]:
    """By characters, since each annotator's mentions may have cut other tokens, and then by which copy it is."""
    copies = Counter[str]()
    keyed = {}
    for sentence in sentences:
        text = "".join(sentence.words)
        copies[text] += 1
        keyed[text, copies[text]] = sentence
    return keyed


def _by_characters(sentence: Record) -> set[Mention]:
    edges = [0, *accumulate(map(len, sentence.words))]
    return {mention.moved(lambda start, end: (edges[start], edges[end])) for mention in sentence.mentions}
