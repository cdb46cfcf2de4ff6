"""What `--preset accurate` adds: passages, the memory and members."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.utils.rnn import pad_sequence

from nnertk.data import Mention
from nnertk.nn.memory import mean_of_others
from nnertk.structures import segmental
from tests.helpers import SENTENCES, TINY_FLAGS, parse_jsonl, records, sentence, spans, texts, write_jsonl
from tests.tiny_models import untrained


@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=7), min_size=1, max_size=3))
def test_the_memory_reads_a_words_other_places_in_its_row(rows):
    forms = pad_sequence(list(map(torch.tensor, rows)), batch_first=True)  # Padding looks like word 0.
    states = torch.arange(2.0 * forms.numel()).view(*forms.shape, 2) ** 2
    means = mean_of_others(states, forms, torch.tensor(list(map(len, rows))))
    for number, row in enumerate(rows):
        for place, word in enumerate(row):
            twins = [other for other, twin in enumerate(row) if twin == word and other != place]
            torch.testing.assert_close(means[number, place], states[number, twins].mean(0).nan_to_num())


def test_members_differ_and_their_probabilities_are_averaged():
    predictor, examples = untrained(SENTENCES[:1], members=2, threshold=0.0)
    batch = predictor.batch(examples)
    first, second = (segmental.probabilities(scores, batch["lengths"]) for scores in predictor.model.eval()(batch))
    assert not torch.allclose(first, second)
    assert predictor.decode(examples)[0][Mention(1, 3, "GPE")] == pytest.approx((first + second)[0, 1, 1, 0].item() / 2)


def test_a_passage_is_of_one_document_and_its_mentions_of_one_sentence():
    predictor, _ = untrained(passage=20, memory=True, threshold=0.0)
    target = sentence("Ana Rue left", doc_id="a")

    def scores(*before):
        *others, last = predictor.predict(records([*before, target]))
        assert all(entity.end <= len(record.words) for record in others for entity in record.entities)
        return [entity.score for entity in last.entities]

    assert scores(sentence("Rue won", doc_id="b")) == pytest.approx(scores(), abs=2e-4)
    assert scores(sentence("Rue won", doc_id="a")) != pytest.approx(scores(), abs=2e-4)


def test_the_preset_from_the_command_line(cli, sentences_file):
    cli("train", sentences_file, "-o", "model", "--preset", "accurate", "--epochs", "60", *TINY_FLAGS)
    whole = parse_jsonl(cli("predict", "model", sentences_file).out)
    assert list(map(spans, whole)) == list(map(spans, SENTENCES))
    shards = "".join(cli("predict", "model", sentences_file, "--shard", f"{n}/2").out for n in range(2))
    assert list(map(spans, parse_jsonl(shards))) == list(map(spans, whole))

    raw = {"text": "\n\n".join(" ".join(value["tokens"]) for value in SENTENCES[:3])}
    assert texts(parse_jsonl(cli("predict", "model", write_jsonl("raw.jsonl", [raw] * 2)).out)) == texts(whole[:3]) * 2

    alone = write_jsonl("alone.jsonl", [sentence("Ostravia")] * 2)
    assert [cli("predict", "model", path).err.count("doc_id") for path in (alone, sentences_file)] == [1, 0]


def test_the_preset_is_refused_for_a_model_that_has_no_members(cli, sentences_file):
    error = cli.fails("train", sentences_file, "-o", "model", "--preset=accurate", "--model=local")
    assert "accurate: 'members' would have no effect" in error


def test_a_transformers_passage_is_counted_in_pieces_and_fits_its_window(transformers):
    values = [sentence("Ana Rue left", (0, 2, "PER"), doc_id="a")] * 20
    predictor, passages = untrained(values, encoder=transformers["wordpiece"], passage=512)
    pieces = predictor.preprocessor.pieces
    assert len(pieces(passages)["pieces"]) == len(passages) < 20
    assert sum(len(p.starts) for p in passages) == 20
