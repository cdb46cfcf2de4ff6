"""Going on from an earlier model."""

import json
import shutil
from pathlib import Path

import pytest
import torch

import nnertk
from nnertk.inference.predictor import Predictor
from nnertk.inference.torch_backend import TorchBackend
from nnertk.training.log import Listener
from nnertk.training.warm_start import extend
from tests.helpers import ROOT, SENTENCES, TINY, read_jsonl, records, sentence, write_jsonl
from tests.invented import found
from tests.models.test_models import BASELINES, PAIRS, TAGGED, changes, every, learned  # noqa: F401
from tests.tiny_models import trained

NEW = [sentence("Zoë flew the Kestrel today", (0, 1, "PER"), (3, 4, "CRAFT"), pos=list("ZftKt"))] * 2
OTHERS = [{"encoder": "features"}, {"model": "local", "encoder": "features"}, {"members": 2, "pos_dim": 4}]
OTHERS += [{"word_layer": "cnn", "span_layer": "ends", "pos_dim": 4}]


def scores(model, preprocessor, values):
    """What the network gives the structure."""
    arrays = preprocessor([example for example in preprocessor.examples(records(values)) if example.words])
    return model.eval().encoder({key: torch.from_numpy(array) for key, array in arrays.items()})


@every([*PAIRS[:2], PAIRS[4], *(own for own in BASELINES if own["encoder"] != "wordpiece"), *OTHERS])
def test_a_grown_model_finds_what_the_earlier_one_did(changes):  # noqa: F811
    earlier, examples = learned(TAGGED, **changes)
    expected = earlier.decode(examples)
    model, preprocessor = extend(earlier.model, earlier.preprocessor, records(NEW), earlier.model.settings, Listener())
    assert preprocessor.types == ["GPE", "ORG", "PER", "CRAFT"]
    assert any(expected)
    if changes["encoder"] != "features":
        assert "kestrel" in preprocessor.lexicon.vocabulary.words
        before = scores(earlier.model, earlier.preprocessor, TAGGED + NEW)
        torch.testing.assert_close(scores(model, preprocessor, TAGGED + NEW), before)

    # Without its new type, it must be the earlier model. Where types compete, that one is priced out.
    with torch.no_grad():
        silence(model)
    found = Predictor(preprocessor, TorchBackend(model), earlier.decoding).decode(
        list(preprocessor.examples(records(TAGGED)))
    )
    for ours, theirs in zip(found, expected, strict=True):
        assert {m: p for m, p in ours.items() if m.type != "CRAFT"} == pytest.approx(theirs, abs=1e-4)


def silence(model):
    if model.settings.model == "local":
        model.rightwards.tags[-1].bias[-1] = model.leftwards.tags[-1].bias[-1] = -1e4
    elif model.settings.model in ("linear-crf", "semi-crf"):
        forward = model.forward
        count = 4 if model.settings.model == "linear-crf" else 1

        def without_the_last_type(*given):
            result = forward(*given)
            (result[0].emissions if count == 4 else result.spans)[..., -count:] = -1e4
            return result

        model.forward = without_the_last_type


def test_a_word_with_an_outside_vector_keeps_it_when_training_meets_the_word():
    Path("vectors.txt").write_text("ana 1 0\nkestrel 0 3\nother 2 2\n")
    earlier, _ = trained(vectors="vectors.txt", epochs=1)
    values = [*NEW, sentence("other")]
    model, preprocessor = extend(earlier.model, earlier.preprocessor, records(NEW), earlier.model.settings, Listener())
    assert preprocessor.lexicon.vocabulary.outside == ["other"]
    torch.testing.assert_close(scores(model, preprocessor, values), scores(earlier.model, earlier.preprocessor, values))


@pytest.mark.filterwarnings("ignore:This model reads")
@pytest.mark.parametrize("name", ["format_1/segmental", "format_1/local", "format_2/accurate", "format_3/segmental"])
def test_a_folder_of_any_format_goes_on_from_where_it_was(name):
    folder = ROOT / "tests/storage" / name
    values = read_jsonl(f"{folder}.jsonl")
    for entity in (entity for value in values for entity in value["entities"]):
        del entity["score"]
    files = [write_jsonl("a.jsonl", values[:1]), write_jsonl("b.jsonl", values[1:])]
    recognizer = nnertk.train(files, "model", init=folder, settings={"epochs": 1, "learning_rate": 0.0})
    assert nnertk.evaluate(values, recognizer.stream(values)).total.f1 == 100
    assert json.loads(Path("model/model.json").read_text())["data"].keys() == {"train", "train 2"}


def test_a_transformers_model_goes_on_without_its_encoders_folder(transformers, tmp_path):
    encoder = shutil.copytree(transformers["bpe"], tmp_path / "encoder")
    first = nnertk.train(SENTENCES, "first", settings=TINY | {"encoder": encoder, "freeze": True, "epochs": 30})
    shutil.rmtree(encoder)
    rates = {"learning_rate": 0.0, "transformer_learning_rate": 0.0}
    second = nnertk.train(SENTENCES, "second", init="first", settings={"freeze": False, "epochs": 1} | rates)
    assert found(second, SENTENCES) == pytest.approx(found(first, SENTENCES), abs=2e-4)
    with pytest.raises(nnertk.InputError, match="cannot be frozen now"):
        nnertk.plan(SENTENCES, init="second", settings={"freeze": True})


def test_what_would_change_or_harm_the_earlier_model_is_refused(cli, model_folder, sentences_file):
    train = ["train", sentences_file, "--init", shutil.copytree(model_folder, "earlier"), "--overwrite", "-o"]
    assert "has hidden_dim=24, and that cannot change" in cli.fails(*train, "new", "--set", "hidden_dim=9")
    assert "has model=segmental" in cli.fails(*train, "new", "--model", "local")
    assert "--preset accurate: the model of --init has memory=False" in cli.fails(*train, "new", "--preset", "accurate")
    assert all("would harm the model" in cli.fails(*train, output) for output in ("earlier", "earlier/inside"))
    assert "no such model" in cli.fails("train", sentences_file, "--init", "missing", "-o", "new")
    assert list(Path().iterdir()) == [Path("earlier")]


def test_stats_reports_the_sentences_that_files_share(cli, sentences_file):
    other = write_jsonl("other.jsonl", [sentence("new"), {"text": "Bank of Velmora fell", "entities": []}])
    assert "other.jsonl shares 1 of its 2 sentences with" in cli("stats", sentences_file, other).err
    assert "shares" not in cli("stats", other, write_jsonl("third.jsonl", NEW)).err
