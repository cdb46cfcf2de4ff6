"""Nested named entity recognition with segmental and local hypergraphs.

The commands, the file formats and the names in `__all__` are the stable interface: see docs/python-reference.md.
Every module below this one may change. Names are imported on first use, so that `import nnertk` is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.3.0"
__all__ = [
    "AuditReport",
    "CalibrationReport",
    "ConversionReport",
    "Counts",
    "Doubt",
    "Entity",
    "Epoch",
    "Evaluation",
    "EvaluationReport",
    "ExperimentReport",
    "ExportReport",
    "InputError",
    "Page",
    "Plan",
    "PredictionReport",
    "Recognizer",
    "Record",
    "StatsReport",
    "__version__",
    "audit",
    "cache_embeddings",
    "calibrate",
    "convert",
    "download",
    "evaluate",
    "experiment",
    "export",
    "extract_features",
    "info",
    "match",
    "match_files",
    "plan",
    "predict",
    "read",
    "select",
    "select_files",
    "serve",
    "show",
    "stats",
    "tag_pos",
    "train",
    "train_clusters",
    "train_vectors",
    "write",
]

if TYPE_CHECKING:
    from nnertk.annotation.reports import AuditReport, CalibrationReport, Doubt
    from nnertk.api.auditing import audit
    from nnertk.api.conversion import convert
    from nnertk.api.describing import info
    from nnertk.api.downloading import download
    from nnertk.api.drawing import show
    from nnertk.api.experiments import ExperimentReport, experiment
    from nnertk.api.features import cache_embeddings, extract_features, tag_pos, train_clusters, train_vectors
    from nnertk.api.matching import match, match_files
    from nnertk.api.models import calibrate, export
    from nnertk.api.prediction import PredictionReport, predict
    from nnertk.api.records import read, write
    from nnertk.api.scoring import EvaluationReport, evaluate
    from nnertk.api.selection import select, select_files
    from nnertk.api.serving import serve
    from nnertk.api.statistics import StatsReport, stats
    from nnertk.api.training import plan, train
    from nnertk.converters.convert import ConversionReport
    from nnertk.data.records import Entity, Record
    from nnertk.display.page import Page
    from nnertk.errors import InputError
    from nnertk.evaluation.breakdowns import Evaluation
    from nnertk.evaluation.scores import Counts
    from nnertk.exporting.report import ExportReport
    from nnertk.inference.recognizer import Recognizer
    from nnertk.training.log import Epoch
    from nnertk.training.plan import Plan
else:
    _MODULES = {
        "annotation.reports": ("AuditReport", "CalibrationReport", "Doubt"),
        "api.auditing": ("audit",),
        "api.conversion": ("convert",),
        "api.describing": ("info",),
        "api.downloading": ("download",),
        "api.drawing": ("show",),
        "api.experiments": ("ExperimentReport", "experiment"),
        "api.features": ("cache_embeddings", "extract_features", "tag_pos", "train_clusters", "train_vectors"),
        "api.matching": ("match", "match_files"),
        "api.models": ("calibrate", "export"),
        "api.prediction": ("PredictionReport", "predict"),
        "api.records": ("read", "write"),
        "api.scoring": ("EvaluationReport", "evaluate"),
        "api.selection": ("select", "select_files"),
        "api.serving": ("serve",),
        "api.statistics": ("StatsReport", "stats"),
        "api.training": ("plan", "train"),
        "converters.convert": ("ConversionReport",),
        "data.records": ("Entity", "Record"),
        "display.page": ("Page",),
        "errors": ("InputError",),
        "evaluation.breakdowns": ("Evaluation",),
        "evaluation.scores": ("Counts",),
        "exporting.report": ("ExportReport",),
        "inference.recognizer": ("Recognizer",),
        "training.log": ("Epoch",),
        "training.plan": ("Plan",),
    }
    _MODULE_OF = {name: module for module, names in _MODULES.items() for name in names}

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'nnertk' has no attribute {name!r}")
        return getattr(import_module(f"nnertk.{_MODULE_OF[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
