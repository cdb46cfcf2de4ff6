"""Tiny folders with the files and keys of the encoders that users name."""

import io
import json
from pathlib import Path

import pytest
import sentencepiece
import torch
import transformers as hf

from nnertk.config.settings import TransformerSettings
from nnertk.nn.transformer import load_pretrained
from tests.helpers import SENTENCES, TINY_FLAGS, parse_jsonl, spans
from tests.tiny_models import untrained
from tests.tiny_transformers import TEXT

WORDS = sorted({word for sentence in SENTENCES for word in sentence["tokens"]})
SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 24}
T5_SIZES = {"d_model": 16, "d_kv": 8, "d_ff": 24, "num_layers": 2, "num_heads": 2}


def old_bert(folder, words=WORDS, without=()):
    """As SciBERT and BioBERT are published: config.json, vocab.txt and pytorch_model.bin, and nothing else."""
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    config = hf.BertConfig(vocab_size=len(pieces), **SIZES)
    folder.mkdir()
    torch.save(hf.BertForPreTraining(config).state_dict(), folder / "pytorch_model.bin")
    values = {"model_type": "bert", "vocab_size": len(pieces), "type_vocab_size": 2, "hidden_act": "gelu", **SIZES}
    (folder / "config.json").write_text(json.dumps({k: v for k, v in values.items() if k not in without}))
    (folder / "vocab.txt").write_text("\n".join(pieces) + "\n")
    return folder


def with_sentencepiece(folder, name, network):
    """The network, and a SentencePiece file as its only tokeniser."""
    network.save_pretrained(folder)
    model = io.BytesIO()
    options = {"vocab_size": 55, "pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": 3, "minloglevel": 2}
    options["control_symbols"] = ["[CLS]", "[SEP]", "[MASK]"]
    sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(TEXT), model_writer=model, **options)
    (folder / name).write_bytes(model.getvalue())
    return folder


def t5(kind):
    return lambda folder: with_sentencepiece(folder, "spiece.model", kind(hf.T5Config(vocab_size=200, **T5_SIZES)))


def auto(config, name):
    return lambda folder: with_sentencepiece(folder, name, hf.AutoModel.from_config(config()))


FOLDERS = {
    "scibert": old_bert,
    "biobert": lambda folder: old_bert(folder, without=["model_type"]),
    "deberta-v3": auto(lambda: hf.DebertaV2Config(vocab_size=200, **SIZES), "spm.model"),
    "albert": auto(lambda: hf.AlbertConfig(vocab_size=200, embedding_size=8, **SIZES), "spiece.model"),
    "camembert": auto(lambda: hf.CamembertConfig(vocab_size=200, **SIZES), "sentencepiece.bpe.model"),
    "xlnet": auto(lambda: hf.XLNetConfig(vocab_size=200, d_model=16, n_layer=2, n_head=2, d_inner=24), "spiece.model"),
    "t5": t5(hf.T5ForConditionalGeneration),
    "t5 encoder": t5(hf.T5EncoderModel),
}


def pieces_of(folder, word):
    pieces, _ = load_pretrained(str(folder), TransformerSettings())
    return pieces.tokenizer.convert_ids_to_tokens(*pieces.split([word]))


@pytest.mark.parametrize("name", FOLDERS)
def test_it_trains_and_its_model_folder_gives_the_same_scores_in_any_batch(name, tmp_path):
    predictor, examples = untrained(encoder=str(FOLDERS[name](tmp_path / "encoder")), epochs=2, threshold=0.0)
    predictor.fit(examples)
    pieces = predictor.preprocessor.pieces
    reloaded = predictor.reloaded(tmp_path / "model")
    assert pieces.tokenizer.unk_token_id not in pieces.split(["Velmora"])[0]
    assert reloaded.preprocessor.pieces.split(WORDS) == pieces.split(WORDS)
    for example, together in zip(examples, predictor.decode(examples), strict=True):
        assert reloaded.decode([example])[0] == pytest.approx(together, abs=1e-4)
        assert together or not example.words


@pytest.mark.parametrize("name", ["scibert", "biobert"])
def test_a_cased_vocabulary_keeps_its_case(cli, name, tmp_path, sentences_file):
    folder = FOLDERS[name](tmp_path / "encoder")
    assert pieces_of(folder, "Velmora") == ["Velmora"]
    result = cli("train", sentences_file, "-o", "model", "--encoder", folder, "--epochs", "60", *TINY_FLAGS)
    assert "lower-cases" not in result.err
    assert list(map(spans, parse_jsonl(cli("predict", "model", sentences_file).out))) == list(map(spans, SENTENCES))


def test_an_uncased_vocabulary_is_lower_cased(tmp_path):
    assert pieces_of(old_bert(tmp_path / "encoder", sorted({w.lower() for w in WORDS})), "Velmora") == ["velmora"]


def test_a_tokeniser_that_is_told_to_lose_case_does_so_with_a_warning(cli, tmp_path, sentences_file):
    folder = old_bert(tmp_path / "encoder", [*WORDS, "velmora"])
    Path(folder, "tokenizer_config.json").write_text('{"do_lower_case": true}')
    assert pieces_of(folder, "Velmora") == ["velmora"]
    result = cli("train", sentences_file, "-o", "model", "--encoder", folder, "--epochs", "1", *TINY_FLAGS)
    assert "lower-cases the text" in result.err


def test_a_damaged_sentencepiece_file_is_named(cli, tmp_path, sentences_file):
    folder = FOLDERS["deberta-v3"](tmp_path / "encoder")
    Path(folder, "spm.model").write_bytes(b"version https://git-lfs.github.com/spec/v1\n")
    assert "SentencePiece file is damaged" in cli.fails("train", sentences_file, "-o", "model", "--encoder", folder)
