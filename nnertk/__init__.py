"""Nested named entity recognition with segmental and local hypergraphs.

The commands, the file formats and the names in `__all__` are the stable interface; docs/python.md describes the last.
Every module below this one may change. Names are imported on first use, so that `import nnertk` is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.3.0"
__all__ = ["AuditReport", "CalibrationReport", "Counts", "Doubt", "Entity", "Epoch", "Evaluation", "ExportReport"]
__all__ += ["InputError", "Page", "Recognizer", "Record", "__version__", "audit", "calibrate", "evaluate", "export"]
__all__ += ["Plan", "info", "match", "plan", "read", "select", "serve", "show", "train", "write"]

if TYPE_CHECKING:
    from nnertk.annotation.reports import AuditReport, CalibrationReport, Doubt
    from nnertk.api.labelling import audit, match, select
    from nnertk.api.models import calibrate, export, info
    from nnertk.api.records import evaluate, read, show, write
    from nnertk.api.serving import serve
    from nnertk.api.training import plan, train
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
        "api.labelling": ("audit", "match", "select"),
        "api.models": ("calibrate", "export", "info"),
        "api.training": ("plan", "train"),
        "api.records": ("evaluate", "read", "show", "write"),
        "api.serving": ("serve",),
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
