"""Finding wrong labels."""

from pathlib import Path

from nnertk.annotation.doubts import WORTH_A_LOOK
from nnertk.annotation.reports import AuditReport
from nnertk.api.arguments import files_among
from nnertk.api.reporting import Progress, no_progress
from nnertk.api.settings import SettingValues, as_choices
from nnertk.converters.detection import require_records
from nnertk.display.page import PAGE
from nnertk.errors import InputError
from nnertk.io.datasets import Data, StrPath
from nnertk.io.destination import Destination, Kind, starts_with
from nnertk.io.json import encode_json
from nnertk.io.texts import ending_of

_DOUBTS = Kind("a list of doubts", starts_with(rb'{"file":.*"verdict":'), (".jsonl", ".html", ".json"), PAGE.misleading)


def audit(
    *files: Data,
    output: StrPath | None = None,
    folds: int = 5,
    min_score: float = WORTH_A_LOOK,
    settings: SettingValues | None = None,
    config: StrPath | None = None,
    device: str = "auto",
    progress: Progress | None = None,
) -> AuditReport:
    """Find the labels that are probably wrong or missing, by cross-validation. It trains models of its own.

    Args:
        files: JSONL files of labelled records, or collections of records. Give one for each annotator to measure
            their agreement.
        output: A file to write the doubts to: JSONL, or a page that draws them if it is named `.html`.
        folds: How many models to train. Each judges the sentences that it has not seen.
        min_score: The least score of a doubt, from 0 to 1.
        settings: Training settings for those models, as in `{"epochs": 5}`.
        config: A TOML file of settings, which `settings` overrides.
        device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.
        progress: Hears how far training has come.

    Returns:
        An `AuditReport`, with the most doubtful label first.

    Example:
        >>> for doubt in nnertk.audit("train.jsonl").doubts[:10]:
        ...     print(doubt.line, doubt.text, doubt.verdict)
    """
    if not files:
        raise InputError("audit", "there is nothing to check", "Give a JSONL file, or records.")
    require_records(files_among(*files))
    choices = as_choices(settings, config)
    destination = None
    if output:
        kind = PAGE if _is_page(Path(output)) else _DOUBTS
        destination = Destination.checked(Path(output), kind, files_among(*files, config))

    from nnertk.annotation.audit import audit_files
    from nnertk.api.listening import ProgressListener

    report = audit_files(files, choices, folds, device, ProgressListener(progress or no_progress), min_score)
    if destination:
        with destination.open() as stream:
            if _is_page(destination.path):
                stream.write(report.html.encode())
            else:
                stream.writelines(encode_json(doubt.as_dict()) + b"\n" for doubt in report.doubts)
    return report


def _is_page(output: Path) -> bool:
    return ending_of(output) in PAGE.endings
