from contextlib import contextmanager
from threading import Thread

import pytest

from tests.taggers.mock_llm import MockLlm

KEY = "sk-invented-0123456789"


@contextmanager
def _running():
    with MockLlm() as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def llm(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with _running() as server:
        yield server


@pytest.fixture
def other_llm():
    with _running() as server:
        yield server


@pytest.fixture(scope="session")
def classifier(tmp_path_factory):
    """A tiny random BERT, with one direction set by hand: the piece "z" begins a LOC, and "q" continues one."""
    import torch
    import transformers as hf

    folder = tmp_path_factory.mktemp("classifiers") / "tiny-ner"
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "z", "q", "##a", "##z", "."]
    hf.BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)}).save_pretrained(folder)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    labels = dict(enumerate(["O", "B-LOC", "I-LOC", "B-MISC"]))
    torch.manual_seed(0)
    network = hf.BertForTokenClassification(
        hf.BertConfig(vocab_size=len(pieces), max_position_embeddings=64, id2label=labels, **sizes)
    )
    with torch.no_grad():
        network.classifier.bias[0] = 14
        for label, piece in ((1, "z"), (2, "q")):
            network.bert.embeddings.word_embeddings.weight[pieces.index(piece), label] = 10
            network.classifier.weight[label, label] = 4.5
    network.save_pretrained(folder)
    return folder
