"""`samefold serve`: a page on which colleagues use a final model."""

import os
import secrets
import socket
from importlib.util import find_spec
from pathlib import Path

from samefold.core.errors import SamefoldError
from samefold.workflow.using.final_models import FinalModels, finished_study
from samefold.workflow.using.prediction import InUse, chosen

THIS_MACHINE = ["127.0.0.1", "localhost"]
PASSWORD_VARIABLE = "SAMEFOLD_PASSWORD"


def serve(
    source: Path,
    target: str | None,
    model: str | None,
    host: str,
    port: int,
    upload_mb: int,
    trust: bool,
) -> None:
    """`source` is a results folder, or one model's file."""
    if not (find_spec("flask") and find_spec("waitress")):
        raise SamefoldError("The page needs two more packages: pip install flask waitress")
    from waitress.server import create_server

    from samefold.workflow.using.page import application

    if source.is_file():
        models = [InUse.of_file(source, target, model, trust)]
    else:
        results = finished_study(source)
        targets = [chosen("target", target, results.targets, source)] if target else results.targets
        finals = (FinalModels(results, name, trust) for name in targets)
        models = [final.in_use(final.named(model)) for final in finals]

    is_local, given = host in THIS_MACHINE, os.environ.get(PASSWORD_VARIABLE)
    password = given or (None if is_local else secrets.token_urlsafe(12))
    app = application(models, upload_mb, password, THIS_MACHINE if is_local else None)
    try:
        listening = socket.create_server((host, port))
    except (OSError, OverflowError) as error:
        raise SamefoldError(
            f"The page cannot listen on {host}, port {port}: {error}. Try another --port."
        ) from None
    # Up to a few times the limit, it is the page that says that an upload is too large.
    server = create_server(
        app, sockets=[listening], threads=1, max_request_body_size=4 * upload_mb * 10**6
    )
    name = socket.gethostname() if host == "0.0.0.0" else host
    lines = [f"Open http://{name}:{listening.getsockname()[1]}/ in a browser. Ctrl+C stops it."]
    lines += [f"Its password is {password}, with any user name."] if password and not given else []
    lines += (
        [] if is_local else ["The connection is not encrypted, so keep to a network you trust."]
    )
    print(*lines, sep="\n", flush=True)
    server.run()
