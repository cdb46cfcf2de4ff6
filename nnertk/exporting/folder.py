"""From a model folder to an exported one, which appears only once it has been checked."""

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace as with_fields
from pathlib import Path

import torch
from msgspec.structs import replace

from nnertk.config.configure import Choice, for_decoding
from nnertk.config.settings import Settings
from nnertk.data import Record
from nnertk.errors import InputError, first_line
from nnertk.evaluation.breakdowns import Evaluation
from nnertk.exporting.check import difference, lenient, probe_sentences
from nnertk.exporting.graph import trace
from nnertk.exporting.quantize import quantize
from nnertk.exporting.report import ExportReport
from nnertk.inference.onnx_backend import setting_inputs
from nnertk.inference.predictor import Predictor
from nnertk.inference.recognizer import Recognizer
from nnertk.inference.torch_backend import TorchBackend
from nnertk.inputs.plain_tokenizer import SavedPieces
from nnertk.inputs.preprocessor import Preprocessor
from nnertk.io.json import encode_json
from nnertk.io.staging import staged
from nnertk.models.base import Model
from nnertk.storage.description import GRAPH_FILE, PIECES_FILE, Description, Export, read_description, write_description
from nnertk.storage.folder import (
    LOG_FILE,
    check_target,
    load_preprocessor,
    own_files,
    refuse_to_harm_model,
    save_preprocessor,
)
from nnertk.storage.info import model_id, write_card
from nnertk.storage.weights import load_model

_MOST_BYTES = 2_000_000_000
_USE_TORCH = "Run it as it is, with torch."


def export_model(
    source: Path, output: Path, choices: Iterable[Choice], dev: Sequence[Record], overwrite: bool
) -> ExportReport:
    description = read_description(source)
    settings, precision = _settings(source, description, choices := [*choices])
    if description.calibration and any(choice.key in (settings.score_threshold or ()) for choice in choices):
        description.calibration = replace(description.calibration, thresholds={})  # As in `predict --set`.
    refuse_to_harm_model(output, source, "that is exported")
    check_target(output, overwrite, is_export=True)
    decoding = replace(description, settings=settings).decoding_settings
    preprocessor = load_preprocessor(source, decoding.changed(precision="fp32"), description)
    model = load_model(source, preprocessor, torch.device("cpu")).eval()
    if sum(weight.nbytes for weight in model.parameters()) > _MOST_BYTES:
        raise InputError(source, "the weights are past the 2 GB that one ONNX file holds", _USE_TORCH)
    original, probes = (
        Predictor(preprocessor, TorchBackend(model), None, description.calibration),
        probe_sentences(preprocessor.lexicon.vocabulary),
    )
    before = [*original.predict(dev)]
    description = replace(description, settings=settings, export=Export("fp32", model_id(source)), run="")
    with staged(output, own_files(output)) as draft:
        draft.mkdir()
        if (source / LOG_FILE).exists():
            shutil.copyfile(source / LOG_FILE, draft / LOG_FILE)
        save_preprocessor(with_fields(preprocessor, pieces=None), draft)
        _write_graph(source, model, preprocessor, probes, draft)
        write_description(description, draft)
        _check(source, original, model, draft, [*probes, *(record for record in dev[:50] if record.tokens)])
        if precision == "int8":
            inputs = setting_inputs(settings.changed(**lenient(settings)))
            samples = (preprocessor([example]) | inputs for example in preprocessor.examples(probes))
            quantize(draft / GRAPH_FILE, settings, samples)
            write_description(replace(description, export=Export(precision, model_id(source))), draft)
        after = [*Recognizer.load(draft).predictor.predict([*dev, *probes])][: len(dev)]
        write_card(draft)
        size = sum(file.stat().st_size for file in draft.iterdir())
        if not dev:
            return ExportReport(precision, size, None, None, None)
        changes, scores = Evaluation.of(before, after).total, (Evaluation.of(dev, own).total for own in (before, after))
        return ExportReport(
            precision, size, next(scores), next(scores), changes.gold + changes.predicted - 2 * changes.correct
        )


def _settings(source: Path, description: Description, choices: list[Choice]) -> tuple[Settings, str]:
    """The exported model's settings and precision, after every refusal that needs no weights."""
    settings, precision = description.settings, "fp32"
    if description.export:
        raise InputError(source, "this model is exported already", "Give the folder that `train` wrote.")
    if settings.model not in ("segmental", "local") or settings.encoder == "features":
        kind = "a model over hand-crafted features" if settings.encoder == "features" else f"the {settings.model} model"
        remedy = f"{_USE_TORCH} Or have it teach a model that can: train --teacher."
        raise InputError(source, f"{kind} cannot be exported, but only a neural segmental or local one", remedy)
    for _, value, place in (choice for choice in choices if choice.key == "precision"):
        if (precision := str(value).lower()) not in ("fp32", "int8"):
            raise InputError(place, "an exported model has no such precision", "Choose fp32 or int8.")
    return for_decoding(settings, (choice for choice in choices if choice.key != "precision")), precision


def _write_graph(source: Path, model: Model, preprocessor: Preprocessor, probes: list[Record], draft: Path) -> None:
    try:
        if preprocessor.pieces:
            (draft / PIECES_FILE).write_bytes(encode_json(SavedPieces.of(preprocessor.pieces)))
        graph = trace(model, preprocessor([*preprocessor.examples(probes[3:7])]))
    except (RuntimeError, AttributeError, LookupError, TypeError, ValueError) as error:  # In a transformer's own code.
        raise InputError(source, f"this model cannot be exported ({first_line(error)})", _USE_TORCH) from None
    (draft / GRAPH_FILE).write_bytes(graph.SerializeToString())


def _check(source: Path, original: Predictor, model: Model, draft: Path, sentences: list[Record]) -> None:
    """Compare the two as they will be used, and then with many more mentions."""
    for changes in ({}, lenient(model.settings)):
        model.settings = model.settings.changed(**changes)
        try:
            fault = difference(original, Recognizer.load(draft, settings=changes).predictor, sentences)
        except Exception as error:  # ONNX Runtime's errors have no base class.
            fault = first_line(error)
        if fault:
            raise InputError(source, f"the exported graph does not do what the model does ({fault})", _USE_TORCH)
