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
from nnertk.data.partial import refuse_partial_gold
from nnertk.decoding.rule import Decoding
from nnertk.errors import InputError, first_line
from nnertk.evaluation.breakdowns import Evaluation
from nnertk.exporting.check import difference, lenient, probe_sentences
from nnertk.exporting.graph import trace, trace_forms
from nnertk.exporting.quantize import quantize
from nnertk.exporting.report import ExportReport
from nnertk.inference.onnx_backend import Graph, decoding_inputs
from nnertk.inference.predictor import Predictor
from nnertk.inference.recognizer import Recognizer
from nnertk.inference.torch_backend import TorchBackend
from nnertk.inputs.preprocessor import Preprocessor
from nnertk.inputs.saved_pieces import SavedPieces
from nnertk.io.datasets import Data
from nnertk.io.json import encode_json
from nnertk.io.staging import staged
from nnertk.models import model_class
from nnertk.models.base import Model
from nnertk.nn.words import WordEncoder
from nnertk.storage.description import (
    FORMS_FILE,
    GRAPH_FILE,
    PIECES_FILE,
    Description,
    Export,
    model_id,
    read_description,
    write_description,
)
from nnertk.storage.folder import (
    LOG_FILE,
    check_target,
    load_preprocessor,
    own_files,
    save_preprocessor,
    source_model,
)
from nnertk.storage.info import write_card
from nnertk.storage.weights import load_model
from nnertk.training.corpus import read_corpus
from nnertk.training.tuning import dev_scores

_MOST_BYTES = 2_000_000_000
_DEV_RECORDS_CHECKED = 50
_USE_TORCH = "Run it as it is, with torch."


def export_model(
    source: Path, output: Path, choices: Iterable[Choice], dev: Data | None, overwrite: bool
) -> ExportReport:
    """Trace the model in `source`, check the graph against it, quantise it if asked, and write the folder `output`."""
    original = read_description(source)
    settings, precision = _settings(source, original, list(choices))
    check_target(output, overwrite, [source_model(source, "that is exported")], is_export=True)
    corpus = None if dev is None else read_corpus(dev, "dev")
    records = corpus.records if corpus else []
    refuse_partial_gold(records)
    description = replace(original, settings=settings, export=Export("fp32", model_id(source)), run="")
    preprocessor = load_preprocessor(source, settings.changed(precision="fp32"), original)
    model = load_model(source, preprocessor, torch.device("cpu")).eval()
    if sum(weight.nbytes for weight in model.parameters()) > _MOST_BYTES:
        raise InputError(source, "the weights are past the 2 GB that one ONNX file holds", _USE_TORCH)
    in_torch = Predictor(preprocessor, TorchBackend(model), description.decoding)
    probes = probe_sentences(preprocessor.lexicon.vocabulary)
    with staged(output, own_files(output)) as draft:
        draft.mkdir()
        if (source / LOG_FILE).exists():
            shutil.copyfile(source / LOG_FILE, draft / LOG_FILE)
        save_preprocessor(with_fields(preprocessor, pieces=None), draft)
        preprocessor = _write_forms(model, preprocessor, probes, draft)
        _write_graph(source, model, preprocessor, description.decoding, probes, draft)
        write_description(description, draft)
        dev_sentences = [record for record in records[:_DEV_RECORDS_CHECKED] if record.tokens]
        _check(source, in_torch, draft, probes + dev_sentences)
        if precision == "int8":
            inputs = decoding_inputs(lenient(description.decoding))
            samples = (preprocessor([example]) | inputs for example in preprocessor.examples(probes))
            quantize(draft / GRAPH_FILE, settings, samples)
            description.export = Export(precision, model_id(source))
            write_description(description, draft)
        exported = Recognizer.load(draft).predictor
        list(exported.predict(probes))  # The quantised graph must run too.
        if corpus:
            description.dev = dev_scores(exported, corpus, description)
        elif precision != "fp32" or settings != original.settings:
            description.dev = None  # The original's scores are not this model's.
        write_description(description, draft)
        write_card(draft)
        size = sum(file.stat().st_size for file in draft.iterdir())
        return _report(precision, size, records, in_torch, exported)


def _report(precision: str, size: int, dev: Sequence[Record], original: Predictor, exported: Predictor) -> ExportReport:
    if not dev:
        return ExportReport(precision, size, None, None, None)
    before = list(original.predict(dev))
    after = list(exported.predict(dev))
    agreement = Evaluation.of(before, after).total
    changed = agreement.gold + agreement.predicted - 2 * agreement.correct
    return ExportReport(precision, size, Evaluation.of(dev, before).total, Evaluation.of(dev, after).total, changed)


def _settings(source: Path, description: Description, choices: list[Choice]) -> tuple[Settings, str]:
    """The exported model's settings and precision, after every refusal that needs no weights."""
    settings = description.settings
    if description.export:
        raise InputError(source, "this model is exported already", "Give the folder that `train` wrote.")
    if not model_class(settings.model).can_export or settings.encoder == "features":
        kind = "a model over hand-crafted features" if settings.encoder == "features" else f"the {settings.model} model"
        remedy = f"{_USE_TORCH} Or have it teach a model that can: train --teacher."
        raise InputError(source, f"{kind} cannot be exported, but only a neural segmental or local one", remedy)
    precision = "fp32"
    for choice in choices:
        if choice.key == "precision":
            precision = str(choice.value).lower()
            if precision not in ("fp32", "int8"):
                raise InputError(choice.place, "an exported model has no such precision", "Choose fp32 or int8.")
    decoding_choices = [choice for choice in choices if choice.key != "precision"]
    return for_decoding(settings, decoding_choices), precision


def _write_forms(model: Model, preprocessor: Preprocessor, probes: list[Record], draft: Path) -> Preprocessor:
    """Write the graph for forms, if the model can have one. Returns what feeds the main graph."""
    network = model.encoder.sole_reader_of_forms if isinstance(model.encoder, WordEncoder) else None
    if not network:
        return preprocessor
    graph = trace_forms(network, preprocessor.of_forms(probes[4].words))
    (draft / FORMS_FILE).write_bytes(graph.SerializeToString())
    return preprocessor.with_form_vectors(Graph(draft / FORMS_FILE).only_output)


def _write_graph(
    source: Path, model: Model, preprocessor: Preprocessor, decoding: Decoding, probes: list[Record], draft: Path
) -> None:
    try:
        if preprocessor.pieces:
            (draft / PIECES_FILE).write_bytes(encode_json(SavedPieces.of(preprocessor.pieces)))
        batch = preprocessor(list(preprocessor.examples(probes[3:7])))  # A few short sentences of unequal lengths.
        graph = trace(model, batch, decoding)
    except (RuntimeError, AttributeError, LookupError, TypeError, ValueError) as error:  # In a transformer's own code.
        raise InputError(source, f"this model cannot be exported ({first_line(error)})", _USE_TORCH) from None
    (draft / GRAPH_FILE).write_bytes(graph.SerializeToString())


def _check(source: Path, original: Predictor, draft: Path, sentences: list[Record]) -> None:
    try:
        fault = difference(original, Recognizer.load(draft).predictor, sentences)
    except Exception as error:  # ONNX Runtime's errors have no base class.
        fault = first_line(error)
    if fault:
        raise InputError(source, f"the exported graph does not do what the model does ({fault})", _USE_TORCH)
