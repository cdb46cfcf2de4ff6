import gzip

import numpy as np
import pytest

from nnertk.data import Mention
from nnertk.data.records import Record
from nnertk.errors import InputError
from nnertk.features.vectors import read_vectors, train_vectors, write_vectors
from tests.helpers import SENTENCES, sentence
from tests.tiny_models import trained

TEXT = [value["tokens"] for value in SENTENCES]


@pytest.mark.parametrize("name", ["v.txt", "v.vec.gz", "v.bin", "v.bin.gz"])
def test_round_trip(tmp_path, name):
    vectors = train_vectors(TEXT, 5, seed=1)
    write_vectors(vectors, tmp_path / name)
    read = read_vectors(tmp_path / name, (), 99)
    assert read.words == vectors.words
    assert "velmora" in read.words
    np.testing.assert_array_equal(read.values, vectors.values)


@pytest.mark.parametrize(
    "text",
    ["The 1 2\nthe 5 5\n. . 3 4e0\n", "\ufeff3 2\r\nThe 1 2 \r\n\r\nthe 5 5 \r\n. . 3 4 \r\n", "The\t1\t2\n. .\t3\t4"],
    ids=["glove", "word2vec from Windows", "tabs"],
)
def test_text_formats(tmp_path, text):
    (tmp_path / "v").write_bytes(text.encode())
    vectors = read_vectors(tmp_path / "v", (), 9)
    assert vectors.words == ["the", ". ."]
    assert vectors.values.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize("name", ["v.bin", "v.bin.gz", "V.BIN.GZ"])
def test_fasttext_binary_gives_a_vector_to_any_needed_word(tmp_path, name):
    from gensim.models.fasttext import FastText, save_facebook_model

    model = FastText(TEXT, vector_size=4, min_count=1, bucket=50, workers=1)
    save_facebook_model(model, str(tmp_path / "v.bin"))
    if name != "v.bin":
        (tmp_path / name).write_bytes(gzip.compress((tmp_path / "v.bin").read_bytes()))
    vectors = read_vectors(tmp_path / name, {"velmoran"}, 99)
    np.testing.assert_allclose(vectors.values[vectors.words.index("velmoran")], model.wv["velmoran"], rtol=1e-5)


def test_the_limit_spares_needed_words_and_counts_the_rest(tmp_path):
    (tmp_path / "v").write_text("a 1 1\nb 2 2\nc 3 3\nd 4 4\n")
    vectors = read_vectors(tmp_path / "v", {"d"}, 1)
    assert (vectors.words, vectors.left_out) == (["a", "d"], 2)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("v", "a 1 2\nb 1\n", "v:2: the line is not a word followed by 2 numbers"),
        ("v", "a 1 2\nb 0.1 0.2 0.3\n", "v:2"),
        ("v", "a 1 2\nb 1,5 2\n", "v:2"),
        ("v", "word\n", "v:1"),
        ("v", "3 2\na 1 2\n", "promises 3 words"),
        ("v", "a 1 2\nb nan 2\n", "'b' is not finite"),
        ("v", "\n", "no vectors"),
        ("v.bin", "not vectors", "not binary word vectors"),
    ],
)
def test_bad_files(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_vectors(tmp_path / name, (), 9)


def test_loaded_vectors_serve_words_that_training_never_saw(tmp_path):
    (tmp_path / "v").write_text("ana 1 0 0\ntom 1 0.1 0\nvelmora 0 1 0\nostravia 0.1 1 0\nsaw 0 0 1\n")
    values = [sentence("saw Ana", (1, 2, "PER")), sentence("saw Velmora", (1, 2, "GPE"))]
    predictor, _ = trained(values, vectors=str(tmp_path / "v"), shape_dim=0, char_dim=0)
    (tmp_path / "v").unlink()
    new = [Record(tokens=["saw", "Tom"]), Record(tokens=["saw", "Ostravia"])]
    found = predictor.reloaded(tmp_path / "model").predict(new)
    assert [record.mentions for record in found] == [[Mention(1, 2, "PER")], [Mention(1, 2, "GPE")]]
