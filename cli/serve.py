"""nnertk serve"""

from typing import Annotated

from nnertk.api import serving
from nnertk.cli.shared import DeviceOption, SetOption, TaggerArgument, option

_LIMITS = "Limits"


def serve(
    model: TaggerArgument,
    host: Annotated[str, option("Listen on this address. 0.0.0.0 is all of them.", metavar="ADDRESS")] = "127.0.0.1",
    port: Annotated[int, option("Listen on this port. 0 takes a free one.", min=0, max=65535, metavar="N")] = 8000,
    allow_host: Annotated[
        list[str] | None, option("Answer to this host name too. Repeat it for several.", metavar="NAME")
    ] = None,
    max_bytes: Annotated[
        int, option("Refuse a request whose body is larger.", min=1, metavar="N", panel=_LIMITS)
    ] = 1_000_000,
    max_queue: Annotated[int, option("Let at most N requests wait.", min=1, metavar="N", panel=_LIMITS)] = 256,
    max_batch: Annotated[int, option("Tag at most N requests together.", min=1, metavar="N", panel=_LIMITS)] = 64,
    device: DeviceOption = "auto",
    set_: SetOption = None,
) -> None:
    """Tag texts over HTTP.

    If the variable NNERTK_TOKEN is set, a request must bear it.
    """
    serving.serve(
        model,
        host=host,
        port=port,
        allow_hosts=allow_host or (),
        device=device,
        settings=set_,
        max_bytes=max_bytes,
        max_queue=max_queue,
        max_batch=max_batch,
    )
