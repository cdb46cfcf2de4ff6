"""Training's reports, as the public functions pass them on."""

from nnertk.api.reporting import Progress
from nnertk.training.log import LoggingListener


class ProgressListener(LoggingListener):
    """Logs notes and warnings, and tells a `progress` callback of long work."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress

    def preparing(self, work: str, done: int, total: int | None) -> None:
        self._progress(work, done, total)
