import pytest
import torch
from torch import nn

from nnertk.features.shapes import shape
from nnertk.nn.biaffine import Biaffine
from nnertk.nn.bilstm import BiLSTM
from nnertk.nn.characters import CharCNN, CharLSTM
from nnertk.nn.spans import SpanLSTM
from nnertk.structures.masks import Spans, span_mask
from tests.tiny_models import trained


def test_bilstm_equals_torchs_on_each_sentence_alone():
    torch.manual_seed(0)
    ours = BiLSTM(3, 4)
    theirs = nn.LSTM(3, 4, bidirectional=True)
    leftwards = {f"{name}_reverse": weight for name, weight in ours.leftwards.state_dict().items()}
    theirs.load_state_dict(ours.rightwards.state_dict() | leftwards)
    inputs = torch.randn(3, 5, 3)
    lengths = [5, 1, 3]
    for states, words, length in zip(ours(inputs, torch.tensor(lengths)), inputs, lengths, strict=True):
        torch.testing.assert_close(states[:length], theirs(words[:length])[0])


@pytest.mark.parametrize("lengths", [[5, 1, 3], [1], [2, 2]])
@pytest.mark.parametrize("in_bf16", [False, True])
def test_projecting_each_form_once_gives_the_same_states(lengths, in_bf16):
    torch.manual_seed(0)
    layer = BiLSTM(3, 4)
    vectors = 5 * torch.randn(4, 3)
    forms = torch.randint(4, (len(lengths), max(lengths)))
    lengths = torch.tensor(lengths)
    with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16, enabled=in_bf16):
        torch.testing.assert_close(layer.by_form(vectors, forms, lengths), layer(vectors[forms], lengths))


@pytest.mark.parametrize("changes", [{}, {"layers": 2, "memory": True}, {"model": "local"}])
def test_a_large_batch_is_tagged_by_form_as_its_sentences_are_alone(changes, monkeypatch):
    predictor, examples = trained(**changes)
    calls = []
    by_form = BiLSTM.by_form
    monkeypatch.setattr(BiLSTM, "by_form", lambda *given: calls.append(1) or by_form(*given))
    alone = [predictor.decode([example])[0] for example in examples]
    assert any(alone)
    assert not calls
    assert predictor.decode(examples * 20) == [pytest.approx(found, abs=1e-4) for found in alone * 20]
    assert calls


@pytest.mark.parametrize("widths", [1, 3, 5])
def test_span_scores_equal_an_lstm_run_over_each_span(widths):
    torch.manual_seed(0)
    scorer = SpanLSTM(3, 4, 2)
    states = torch.randn(2, 5, 3)

    def as_torch(weight):
        """Our gates are (input, forget, output, value), and the value's weights are doubled."""
        write, keep, read, value = weight.chunk(4)
        return torch.cat([write, keep, value / 2, read])

    lstms = [nn.LSTM(3, 4), nn.LSTM(3, 4)]
    for side, lstm in enumerate(lstms):
        ours = scorer.inputs.weight.chunk(2)[side], scorer.recurrent[side].T, scorer.inputs.bias.chunk(2)[side]
        weights = [*map(as_torch, ours), torch.zeros(16)]
        lstm.load_state_dict(dict(zip(lstm.state_dict(), weights, strict=True)))
    scores = scorer(states, widths)
    assert scores.shape == (2, 5, widths, 2)
    for sentence in range(2):
        for start in range(5):
            for width in range(min(widths, 5 - start)):
                span = states[sentence, start : start + width + 1]
                last = lstms[0](span)[0][-1], lstms[1](span.flip(0))[0][-1]
                expected = last[0] @ scorer.output[0] + last[1] @ scorer.output[1] + scorer.bias
                torch.testing.assert_close(scores[sentence, start, width], expected)


@pytest.mark.parametrize("share", [0, 0.05, 0.4, 1])
@pytest.mark.parametrize("seed", range(4))
def test_scoring_some_spans_gives_what_scoring_all_does(share, seed):
    torch.manual_seed(seed)
    scorer = SpanLSTM(3, 4, 2, biaffine_dim=6)
    states = torch.randn(3, 9, 3)
    torch.nn.init.normal_(scorer.biaffine.weight)
    wanted = (torch.rand(3, 9, 5) < share) & span_mask(torch.tensor([9, 1, 6]), 9, 5)
    start, width = wanted.flatten(0, 1).nonzero()[torch.randperm(int(wanted.sum()))].unbind(1)
    expected = scorer(states, 5).flatten(0, 1)[start, width]
    torch.testing.assert_close(scorer.only(states, Spans(start, width, 5)), expected)


def test_the_biaffine_term_pairs_a_spans_first_word_with_its_last():
    torch.manual_seed(0)
    scorer = Biaffine(3, 4, 2)
    states = torch.randn(1, 5, 3)
    torch.nn.init.normal_(scorer.weight)
    first, last = torch.nn.functional.gelu(scorer.ends(states[0])).chunk(2, 1)
    torch.testing.assert_close(scorer(states, 3)[0, 1, 2], first[1] @ scorer.weight @ last[3])


@pytest.mark.parametrize("kind", [CharCNN, CharLSTM])
def test_a_words_vector_ignores_padding(kind):
    torch.manual_seed(0)
    reader = kind(9, 6)
    together = reader(torch.tensor([[2, 3, 0, 0, 0], [4, 5, 6, 7, 8]]), torch.tensor([0, 1, 5, 6, 7, 8, 9]))
    torch.testing.assert_close(together[0], reader(torch.tensor([[2, 3]]), torch.arange(2))[0])
    torch.testing.assert_close(together[1], reader(torch.tensor([[4, 5, 6, 7, 8]]), torch.arange(5))[0])


def test_shapes():
    assert [shape(word) for word in ("Velmora", "CD28", "10000", "ÉTÉ", "-")] == ["Xxxx", "XXdd", "ddd", "XXX", "-"]
