"""Drawing mentions."""

from pathlib import Path

from nnertk.api.arguments import files_among, name_of
from nnertk.converters.detection import require_records
from nnertk.display.excerpts import select_excerpts
from nnertk.display.page import PAGE, Page
from nnertk.io.datasets import Data, StrPath
from nnertk.io.destination import Destination


def show(
    data: Data,
    predicted: Data | None = None,
    *,
    errors: bool = False,
    limit: int | None = None,
    output: StrPath | None = None,
) -> Page:
    """Draw nested and crossing mentions, and mark the errors of predictions.

    Args:
        data: A JSONL file, or records. With `predicted`, this is the gold.
        predicted: Predictions for the same texts.
        errors: Whether to draw only the sentences that have an error.
        limit: The most sentences to draw.
        output: An HTML file to write the page to.

    Returns:
        A `Page`, which a notebook displays.

    Example:
        >>> nnertk.show("test.jsonl", "predicted.jsonl", errors=True, output="errors.html")
    """
    files = files_among(data, predicted)
    require_records(files)
    destination = Destination.checked(Path(output), PAGE, files) if output else None
    excerpts, remark = select_excerpts(data, predicted, errors, limit)
    if predicted is None:
        page = Page(excerpts, remark, name_of(data, "records"))
    else:
        page = Page(excerpts, remark, name_of(data, "gold"), name_of(predicted, "predicted"))
    if destination:
        with destination.open() as stream:
            stream.write(page.html.encode())
    return page
