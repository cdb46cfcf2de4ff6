"""Learning from unlabelled text."""

import json
import math
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

import nnertk
from nnertk.data import Example, Record, tokenize
from nnertk.data.tokenizer import Tokenizer
from nnertk.features.vectors import stream_vectors
from nnertk.nn.devices import cpu_has_bf16, to_device
from nnertk.nn.embeddings import SCALE
from nnertk.nn.language_model import NextWord
from nnertk.storage.weights import load_trained
from nnertk.training.log import Listener
from nnertk.training.stages.passages import closest_sentences, read_passages, write_passages
from tests.faults import strike
from tests.helpers import SENTENCES, records, sentence, write_jsonl
from tests.tiny_models import untrained

SMALL = [f"--set={pair}" for pair in ("word_dim=8", "char_dim=8", "hidden_dim=8", "batch_size=4", "epochs=2")]
TEXTS = ["Quill left the Bank of Tarn. Quill came back.", "The Bank of Tarn is shut.", "Zinc melts, and zinc boils."]
TEXTS[2] += " It melts, melts, melts and melts."
CPU = torch.device("cpu")
STEP = "nnertk.training.engine.optimizer.Optimizer.step"


@pytest.fixture
def train(cli):
    write_jsonl("a.jsonl", SENTENCES)
    write_jsonl("raw.jsonl", [{"text": text} for text in TEXTS])
    return ["train", "a.jsonl", "--raw", "raw.jsonl"]


def part(name, folder="model"):
    return json.loads(Path(folder, f"{name}.json").read_text())


def passages_of(records):
    write_passages(records, Tokenizer(), Path("passages"), "raw", 10_000, Listener())
    return list(read_passages(Path("passages")))


def test_passages_hold_every_token_once_and_stay_within_a_document(cli):
    long = " ".join(f"w{'x' * (number % 7)}" for number in range(1500))
    sentences = [Record(doc_id=name, tokens=[word]) for name, word in ("ab", "ac", "de")]
    passages = passages_of([Record(text=TEXTS[0]), Record(text=long), Record(text=""), *sentences])
    assert passages[0] == [["Quill", "left", "the", "Bank", "of", "Tarn", "."], ["Quill", "came", "back", "."]]
    assert [word for passage in passages[1:-2] for words in passage for word in words] == long.split()
    assert passages[-2:] == [[["b"], ["c"]], [["e"]]]


def test_the_closest_passages_come_first_and_leave_out_labelled_sentences(cli):
    train = [Record(tokens=text.split()) for text in ("cells bind genes", "genes bind cells", "cells die")]
    texts = ["stocks fell today", "genes bind stocks", "cells bind genes", "genes bind genes", "markets fell again"]
    passages_of([Record(tokens=text.split()) for text in texts])
    closest = closest_sentences(Path("passages"), train, 9)
    assert [" ".join(record.words) for record in closest] == [texts[3], texts[1]]
    assert len(closest_sentences(Path("passages"), train, 999)) == 4


@pytest.mark.parametrize("in_bf16", [False, True] if cpu_has_bf16() else [False])
def test_a_language_model_learns_the_next_word_and_never_sees_it(cli, in_bf16):
    """The second word says what the third is. Nothing says what the fourth is, but that says what the fifth is."""
    predictor, _ = untrained([sentence("go a b A B x y X Y", (0, 1, "A"))] * 2, word_dim=0, language_model_dim=16)
    model = NextWord(predictor.model.encoder.language_model)
    values = [sentence(f"go {first} {first.upper()} {last} {last.upper()}") for first in "ab" for last in "xy"]
    batch = predictor.batch(list(predictor.preprocessor.examples(records([*values, sentence("go")]))))
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(80):
        optimizer.zero_grad()
        model(batch, in_bf16).backward()
        optimizer.step()
    assert model.eval()(batch).item() == pytest.approx(3 * math.log(2) / 8, abs=0.03)


def language_model(folder):
    weights = load_file(f"{folder}/weights.safetensors")
    return {name.split(".", 2)[2]: weight for name, weight in weights.items() if ".language_model." in name}


def test_the_labels_leave_the_language_model_as_it_was(cli, train):
    flags = [*SMALL, "--set=raw_words=0", "--set=members=2", "--set=pos_dim=4"]
    write_jsonl("a.jsonl", [value | {"pos": [word[0] for word in value["tokens"]]} for value in SENTENCES])
    cli(*train, "-o", "model", *flags), cli(*train, "-o", "still", *flags, "--set=learning_rate=0")
    trained = language_model("model")
    still = language_model("still")
    assert trained["layer.leftwards.weight_hh_l0"].shape == (4 * 256, 256)
    assert all(weight.equal(still[name]) for name, weight in trained.items())
    networks = load_file("still/weights.safetensors")
    for network in (0, 1):
        name = "embeddings.chars.filters.weight"
        assert networks[f"encoder.networks.{network}.{name}"].equal(still[name])


def test_the_language_models_states_have_the_scale_of_the_other_inputs(cli, train):
    cli(*train, "-o", "model", *SMALL, "--set=raw_words=0", "--set=language_model_dim=8")
    model, preprocessor = load_trained(Path("model"), CPU)
    text = Record(tokens=[token for value in SENTENCES for word in value["tokens"] for token in tokenize(word)])
    states = model.encoder.language_model(to_device(preprocessor([Example(text)]), model.device))[0]
    assert states.mean(0).abs().max() < 0.01
    assert states.std(0, correction=0).median() == pytest.approx(SCALE, abs=0.01)


def test_going_on_keeps_the_language_model_and_what_it_makes_of_words_from_raw_text(cli, train):
    cli(*train, "-o", "old", *SMALL, "--set=raw_words=0", "--set=language_model_dim=8")
    new = sentence("Quill melts zinc unseen", (0, 1, "NEW"))
    cli("train", write_jsonl("b.jsonl", [new]), "--init", "old", "-o", "model", "--epochs=2")
    assert "quill" in part("vocabulary", "old")["outside"]
    assert "quill" in part("vocabulary")["words"]
    before, after = (
        model.encoder.language_model(to_device(preprocessor([Example(*records([new]))]), model.device))
        for model, preprocessor in (load_trained(Path(name), CPU) for name in ("old", "model"))
    )
    torch.testing.assert_close(before, after)
    assert "cannot change" in cli.fails(*train, "--init", "old", "-o", "other", "--set=language_model_dim=4")


@pytest.mark.parametrize("flag", ["--set=pretrain_words=0", "--set=language_model_dim=0", "--preset=fast"])
def test_a_model_may_have_no_language_model(cli, train, flag):
    assert "language model" not in cli(*train, "-o", "model", *SMALL, "--set=raw_words=0", flag).err
    assert not language_model("model")


def test_a_language_model_needs_raw_text_and_a_neural_encoder(cli, train):
    assert "Give train --raw" in cli.fails(*train[:2], "-o", "model", "--set=language_model_dim=8")
    assert "no effect" in cli.fails(*train, "-o", "model", "--set=language_model_dim=8", "--encoder=features")


@pytest.mark.parametrize(("freeze", "copies"), [("true", 1), ("false", 2)])
def test_three_networks_read_a_transformer_the_language_model_and_both(cli, train, transformers, freeze, copies):
    flags = ["--preset=accurate", f"--set=freeze={freeze}", "--set=language_model_dim=8"]
    cli(*train, "-o", "model", *SMALL, *flags, "--encoder", transformers["bpe"])
    model, preprocessor = load_trained(Path("model"), CPU)
    encoder = model.encoder.eval()
    batch = to_device(preprocessor([Example(*records(SENTENCES[:1]))]), CPU)

    def networks_that_read(pretrained):
        before = encoder(batch)
        for module in pretrained:
            module.standardizer.mean += 1
        return [number for number, states in enumerate(encoder(batch)) if not states.equal(before[number])]

    assert len(encoder.transformers) == copies
    assert networks_that_read(encoder.transformers) == [0, 1]
    assert networks_that_read([encoder.language_model]) == [0, 2]


def test_streamed_vectors_keep_the_needed_words_and_the_commonest_others(monkeypatch):
    monkeypatch.setattr("nnertk.features.vectors._MOST_STREAMED", 2)
    text = [["A"] * 9, ["b"] * 8, ["c"] * 7, ["needed", "rare"]]
    vectors = stream_vectors(lambda: text, {"needed"}, 4, 1, 3, lambda _: None)
    assert vectors.words == ["a", "b", "needed"]
    assert vectors.values.shape == (3, 4)


def test_raw_text_gives_vectors_and_then_labels(cli, train):
    assert "student" not in cli(*train, "-o", "vectors", *SMALL, "--set=raw_words=0").err
    assert {"quill", "zinc"} <= {*part("vocabulary", "vectors")["outside"]}
    assert "those labels on 61 words" in cli(*train, "-o", "model", *SMALL).err
    assert {"quill", "melts"} & {*part("vocabulary")["words"]} == {"melts"}
    assert not Path("model.partial").exists()
    data = part("model")["data"]
    assert (data["train"]["sentences"], data["raw"]["sentences"]) == (len(SENTENCES), 5)
    assert str(Path.cwd()) not in Path("model/model.json").read_text()


def test_raw_text_feeds_the_clusters_of_hand_crafted_features(cli, train):
    cli(*train, "-o", "model", "--encoder=features", "--epochs=1")
    assert {"Quill", *SENTENCES[0]["tokens"]} <= part("vocabulary")["features"]["clusters"].keys()


def test_an_earlier_model_and_a_frozen_transformer_label_raw_text(cli, train, model_folder, transformers):
    for name, flags in {"on": ["--init", model_folder], "frozen": [*SMALL, "--encoder", transformers["bpe"]]}.items():
        cli(*train, "-o", name, *flags, "--epochs=1", "--set=raw_words=99")
        assert "melts" in part("vocabulary", name)["words"]


def test_a_table_and_the_python_function_give_the_same_model(cli, train):
    Path("raw.csv").write_text("id,body\n" + "".join(f'{n},"{text}"\n' for n, text in enumerate(TEXTS)))
    cli("train", "a.jsonl", "--raw", "raw.csv", "--field", "text=body", "-o", "table", *SMALL)
    settings = {key: int(value) for key, value in (flag.split("=")[1:] for flag in SMALL)}
    nnertk.train("a.jsonl", "model", raw="raw.jsonl", settings=settings)
    assert part("model")["checksums"] == part("model", "table")["checksums"]


def test_raw_text_past_its_budget_is_said_to_be_left_out(cli, train):
    assert "Only the first 11 words" in cli(*train, "-o", "model", *SMALL, "--set=max_raw_words=5").err


def test_a_run_resumes_in_each_stage(cli, train):
    command = [*train, *SMALL, "--resume", "-o"]
    cli(*command, "whole")
    stages = ("word_features.write_vectors", "language_model.Pretraining._step", "distillation.ask")
    vectors, language_model, labels = (f"nnertk.training.stages.{name}" for name in stages)
    for target, call in ((vectors, 1), (language_model, 2), (STEP, 3), (labels, 1), (STEP, 8)):
        strike("kill", target, call, *command, "model", "--checkpoint-minutes", 0 if target == language_model else 9)
    shutil.copy("raw.jsonl", "kept")
    write_jsonl("raw.jsonl", [{"text": "Other."}])
    assert "not as they were: the raw text" in cli.fails(*command, "model")
    shutil.copy("kept", "raw.jsonl")
    log = cli(*command, "model").err
    assert "Resuming after 1 epoch" in log
    assert "first model" not in log
    assert "word vectors on" not in log
    assert part("model") == part("model", "whole")


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ('{"text": "fine"}\n{"text": \n', [], "raw.jsonl:2"),
        ('{"text": " "}\n', [], "has no words"),
        ('{"text": "fine"}\n', ["--raw", "absent.txt"], "absent.txt"),
        (
            '{"text": "fine"}\n',
            ["--set=vectors=random", "--set=raw_words=0", "--set=pretrain_words=0"],
            "would have no effect",
        ),
        ('{"text": "fine"}\n', ["--set=pos_dim=8"], 'no "pos"'),
    ],
)
def test_bad_input_is_refused_before_any_training(cli, train, monkeypatch, content, flags, message):
    Path("raw.jsonl").write_text(content)
    monkeypatch.setattr("gensim.models.Word2Vec", lambda *_, **__: pytest.fail("word vectors were trained"))
    assert message in cli.fails(*train, "-o", "model", *flags)
    assert not list(Path().glob("model*"))


def test_field_needs_raw(cli, train):
    assert "how to read --raw" in cli.fails(*train[:2], "-o", "model", "--field", "text=body")
