import json
import shutil
from pathlib import Path

import pytest
import torch
import transformers as hf
from hypothesis import given
from hypothesis import strategies as st

from nnertk.config.settings import TransformerSettings
from nnertk.data.examples import Example
from nnertk.data.records import Record
from nnertk.errors import InputError
from nnertk.inputs.pieces import windows
from nnertk.nn.devices import to_device
from nnertk.nn.embeddings import SCALE
from nnertk.nn.transformer import load_pretrained
from tests.tiny_models import trained, untrained
from tests.tiny_transformers import FAMILIES, POSITIONS, build

REAL = ["google-bert/bert-base-cased", "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"]
REAL += ["sentence-transformers/all-MiniLM-L6-v2"]
ENCODERS = FAMILIES + [pytest.param(name, marks=pytest.mark.hub) for name in REAL]


def example(text, **context):
    return Example(Record(tokens=text.split(" ")), **context)


def encoder(name, **changes):
    """The tokeniser, and a transformer that takes its arrays."""
    pieces, transformer = load_pretrained(name, TransformerSettings(**{"mixed_layers": 1} | changes))
    transformer.register_forward_pre_hook(lambda _, given: to_device(given[0], torch.device("cpu")))
    return pieces, transformer.eval()


@given(st.integers(0, 30), st.integers(1, 60), st.integers(0, 30), st.integers(1, 20))
def test_windows_cover_each_piece_once_and_away_from_the_edges(before, own, after, capacity):
    length = before + own + after
    wanted = range(before, before + own)
    planned = list(windows(length, wanted, capacity))
    assert [piece for window in planned for piece in window.used] == list(wanted)
    for start, end, used in planned:
        assert 0 <= start <= used.start < used.stop <= end <= length
        assert end - start == min(capacity, length)
        if own > capacity:
            assert start == 0 or used.start - start >= capacity // 4
            assert end == length or end - used.stop >= capacity // 4


@pytest.mark.parametrize("name", ENCODERS)
def test_pieces_are_those_of_running_text_and_pool_into_their_words(transformers, name):
    words = ["Velmora", "spoke", "to", "Zoëxq", "!"]
    pieces, transformer = encoder(transformers.get(name, name))
    whole = pieces.tokenizer(pieces.space + " ".join(words), return_offsets_mapping=True)
    inputs = pieces([example(" ".join(words)), example("Ana")])
    assert inputs["pieces"][0].tolist() == whole["input_ids"]

    text = pieces.space + " ".join(words)
    owners = [text[1:end].count(" ") for _, end in whole["offset_mapping"][1:-1]]
    with torch.no_grad():
        states = transformer.network(torch.tensor([whole["input_ids"]])).last_hidden_state[0, 1:-1]
        groups = [states[[owner == word for owner in owners]] for word in range(len(words))]
        assert max(map(len, groups)) > 1
        pools = {
            "first": lambda g: g[0],
            "last": lambda g: g[-1],
            "mean": lambda g: g.mean(0),
            "max": lambda g: g.amax(0),
        }
        for pooling, pool in pools.items():
            pieces, transformer = encoder(transformers.get(name, name), pooling=pooling)
            vectors = transformer(pieces([example(" ".join(words)), example("Ana")]))[0]
            torch.testing.assert_close(vectors, torch.stack(list(map(pool, groups))), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", ENCODERS)
def test_every_word_gets_a_vector(transformers, name):
    """Words with no pieces, words that spell special tokens, and a word longer than a window."""
    pieces, transformer = encoder(transformers.get(name, name))
    words = ["\u200b", "\x00", "\xa0", pieces.tokenizer.pad_token, "a-" * 400, *["Rue"] * 600]
    with torch.no_grad():
        vectors = transformer(pieces([Example(Record(tokens=words))]))[0]
    assert len(vectors) == len(words)
    assert vectors.abs().sum(1).min() > 0
    assert pieces.tokenizer.pad_token_id not in pieces.split([pieces.tokenizer.pad_token])[0]


def test_context_is_read_but_gets_no_vectors(transformers):
    pieces, transformer = encoder(transformers["wordpiece"])
    with torch.no_grad():
        inside = transformer(pieces([example("of Velmora", before=["Bank"], after=["fell"])]))
        whole = transformer(pieces([example("Bank of Velmora fell")]))
    torch.testing.assert_close(inside, whole[:, 1:3])


@pytest.mark.parametrize(("mixed", "count"), [("half", 2), (3, 3), (9, 4)])
def test_the_last_layers_are_normalised_and_averaged(tmp_path, mixed, count):
    pieces, transformer = encoder(build(tmp_path, "wordpiece", num_hidden_layers=4), mixed_layers=mixed)
    batch = pieces([example("a b")])
    with torch.no_grad():
        for weight in transformer.parameters():  # A new network's layers all give nearly the same.
            weight.add_(torch.randn_like(weight))
        layers = transformer.network(torch.from_numpy(batch["pieces"]), output_hidden_states=True).hidden_states
        expected = sum(torch.layer_norm(states[:, 1:-1], [16]) for states in layers[-count:]) / count
        torch.testing.assert_close(transformer(batch), expected)


def test_each_dimension_is_standardised_on_the_training_text(transformers):
    predictor, examples = untrained(encoder=transformers["bpe"])
    (transformer,) = predictor.model.eval().encoder.transformers
    vectors = torch.cat([transformer(predictor.batch([example]))[0] for example in examples if example.words])
    expected = torch.full([16], SCALE), torch.zeros(16)
    torch.testing.assert_close(torch.std_mean(vectors, 0, correction=0), expected, atol=0.01, rtol=0)


@pytest.mark.parametrize("config_class", [hf.BertConfig, hf.RobertaConfig, hf.ElectraConfig])
def test_only_the_top_layers_are_tuned_and_have_dropout(tmp_path, config_class):
    name = build(tmp_path, "wordpiece", config_class=config_class, num_hidden_layers=3)
    before, after = (make(encoder=name, tuned_layers=2, epochs=2)[0].model for make in (untrained, trained))
    (old,) = before.encoder.transformers
    (new,) = after.encoder.transformers
    changed = {name for name, weight in new.named_parameters() if not torch.equal(weight, old.get_parameter(name))}
    assert {name.split(".")[3] for name in changed} == {"1", "2"}
    assert [layer.training for layer in new.train().network.encoder.layer] == [False, True, True]


def test_checkpointing_leaves_the_untuned_layers_out_of_the_backward_pass(tmp_path):
    pieces, transformer = encoder(build(tmp_path, "wordpiece", num_hidden_layers=2), tuned_layers=1, checkpointing=True)
    needs_gradient = []
    for layer in transformer.network.encoder.layer:
        layer.output.register_forward_hook(lambda _, __, states: needs_gradient.append(states.requires_grad))
    transformer.train()(pieces([example("a b")]))
    assert needs_gradient == [False, True]


def test_an_encoder_of_one_shared_layer_has_no_top_layers(tmp_path):
    name = build(tmp_path, "wordpiece", config_class=hf.AlbertConfig, num_hidden_layers=3)
    assert "no stack of separate layers" in refusal(name, tuned_layers=1)


def refusal(name, **changes):
    with pytest.raises(InputError) as error:
        encoder(str(name), **changes)
    return str(error.value)


def test_unusable_models_are_refused(tmp_path):
    assert "decoder-only" in refusal(build(tmp_path / "llama", "bpe", config_class=hf.LlamaConfig))
    assert "decoder-only" in refusal(build(tmp_path / "causal", "wordpiece", is_decoder=True))
    hf.BartConfig().save_pretrained(tmp_path / "bart")
    assert "encoder-decoder" in refusal(tmp_path / "bart")
    hf.ViTConfig().save_pretrained(tmp_path / "vit")
    assert "not a text encoder" in refusal(tmp_path / "vit")
    assert "Check the name" in refusal("nobody/no-such-model")
    assert "save_pretrained" in refusal(tmp_path)


@pytest.mark.parametrize("missing", ["model.safetensors", "tokenizer*"])
def test_incomplete_folders_are_refused(transformers, tmp_path, missing):
    shutil.copytree(transformers["wordpiece"], tmp_path / "copy", ignore=shutil.ignore_patterns(missing))
    assert "tokeniser" in refusal(tmp_path / "copy")


def test_windows_past_the_models_limit_are_refused(transformers):
    assert f"at most {POSITIONS} pieces" in refusal(transformers["wordpiece"], window=POSITIONS + 1)
    assert "no room" in refusal(transformers["wordpiece"], window=2)


def test_code_that_comes_with_a_model_is_never_run(tmp_path):
    ran = tmp_path / "ran"
    (tmp_path / "custom.py").write_text(f"open({str(ran)!r}, 'w')")
    config = {"model_type": "custom", "auto_map": {"AutoConfig": "custom.Config", "AutoModel": "custom.Model"}}
    Path(tmp_path, "config.json").write_text(json.dumps(config))
    assert "never runs" in refusal(tmp_path)
    assert not ran.exists()
