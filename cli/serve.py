"""nnertk serve"""

from typing import Annotated

import typer

from nnertk.api import serving
from nnertk.cli.console import note
from nnertk.cli.shared import DeviceOption, ModelArgument, SetOption
from nnertk.config.configure import from_flags


def serve(
    model: ModelArgument,
    host: Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 is all.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 8000,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Another name of this server. May be repeated.")
    ] = None,
    max_bytes: Annotated[int, typer.Option(min=1, metavar="N", help="The largest body of a request.")] = 1_000_000,
    max_queue: Annotated[int, typer.Option(min=1, metavar="N", help="Most requests that wait.")] = 256,
    max_batch: Annotated[int, typer.Option(min=1, metavar="N", help="Most requests tagged together.")] = 64,
    device: DeviceOption = "auto",
    set_: SetOption = None,
) -> None:
    """Tag over HTTP. If NNERTK_TOKEN is set, a request must bear it."""
    settings = {key: value for key, value, _ in from_flags(set_ or ())}
    serving.serve(
        model,
        host=host,
        port=port,
        allow_hosts=allow_host or (),
        device=device,
        settings=settings,
        max_bytes=max_bytes,
        max_queue=max_queue,
        max_batch=max_batch,
        report=note,
    )
