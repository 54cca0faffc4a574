"""A local web page on which to translate, and to browse the rules. Every view is a GET."""

import logging
import socket
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any
from urllib.parse import urlencode

from flask import Flask, Response, abort, request, url_for
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from synmt.corpus.trees import read_sentence
from synmt.grammar.model import RuleModel
from synmt.grammar.ruleset import PAGE_SIZE
from synmt.grammar.translation import Translation
from synmt.pipeline.decoding import decode_nbest
from synmt.runtime.errors import InputError, SynmtError
from synmt.view.explanation import Explanation
from synmt.view.inputs import with_rules
from synmt.view.pages import render, report

HOST, DEFAULT_PORT = "127.0.0.1", 8737
_ALTERNATIVES, _MOST_WORDS, _KEPT_SENTENCES = 5, 200, 8
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}

_logger = logging.getLogger(__name__)


def create_app(model: RuleModel, name: str = "synmt", beam: int | None = None) -> Flask:
    """The explorer as a WSGI application. It answers only to the names of this machine."""
    model = with_rules(model)
    app = Flask(__name__)
    app.config["TRUSTED_HOSTS"] = [HOST, "localhost"]

    def page(template: str, **values: object) -> str:
        common = {"model": model, "name": name, "query": request.args, "url_for": url_for}
        return render(template, **common, link=_link, **({"error": None} | values))

    @lru_cache(_KEPT_SENTENCES)
    def alternatives(sentence: str) -> list[Translation]:
        source = read_sentence(sentence)
        if len(source.words) > _MOST_WORDS:
            raise InputError(f"the explorer takes at most {_MOST_WORDS} words")
        return decode_nbest(model, source, _ALTERNATIVES, beam=beam)

    @app.get("/")
    def translate() -> str:
        if not (sentence := request.args.get("q", "").strip()):
            return page("translate", why=None)
        why = Explanation(alternatives(sentence), _number("rank", int, 1))
        chosen = _number("step", int, None)
        step = next((step for step in why.steps if step.number == chosen), None)
        return page("translate", why=why, step=step)

    @app.get("/rules")
    def rules() -> str:
        words = {
            key: request.args.get(key, "").strip() or None for key in ("source", "target", "label")
        }
        found = model.rules(
            **words,
            min_count=_number("min_count", float, None),
            gaps=_number("gaps", int, None),
            reorders={"yes": True, "no": False}.get(request.args.get("reorders", "")),
            sort=request.args.get("sort") or "count",
        )
        number = _number("page", int, 1)
        pages = -(-len(found) // PAGE_SIZE)
        return page("rules", found=found, shown=found.page(number), number=number, pages=pages)

    @app.get("/rules/<int:number>")
    def rule(number: int) -> str:
        if number >= len(model.table):
            abort(404)
        return page("rule", rule=model.table[number])

    @app.errorhandler(SynmtError)
    def refuse(error: SynmtError) -> tuple[str, int]:
        return page(str(request.endpoint), error=str(error), why=None, found=None), 400

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    return app


def _number(name: str, kind: Callable[[str], float], default: int | None) -> Any:
    text = request.args.get(name, "").strip()
    try:
        return kind(text) if text else default
    except ValueError:
        raise InputError(f"{name} must be a number, not {text!r}") from None


def _link(**changes: object) -> str:
    """This view's URL, with some of its parameters changed."""
    kept = {key: value for key, value in request.args.items() if value}
    wanted = {key: value for key, value in (kept | changes).items() if value is not None}
    return f"{request.path}?{urlencode(wanted)}"


class _QuietHandler(WSGIRequestHandler):
    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """A URL holds the user's sentence, and is nobody's business."""


def create_server(app: Flask, port: int) -> BaseWSGIServer:
    """A server that is bound to loopback, and not yet serving. Port 0 is any free one."""
    try:
        listener = socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on port {port}; choose another ({error})") from None
    with listener:
        port, fd = listener.getsockname()[1], listener.fileno()
        return make_server(HOST, port, app, threaded=True, request_handler=_QuietHandler, fd=fd)


def explore(
    model: RuleModel,
    *,
    name: str = "synmt",
    port: int = DEFAULT_PORT,
    browser: bool = True,
    beam: int | None = None,
) -> None:
    """Serve the explorer to this machine alone, until Ctrl-C."""
    with create_server(create_app(model, name, beam), port) as server:
        warm_up(model)
        print(url := f"http://{HOST}:{server.port}/", flush=True)
        _logger.info("The explorer is running. Ctrl-C stops it.")
        if browser:
            webbrowser.open(url)
        server.serve_forever()


def warm_up(model: RuleModel) -> None:
    """Load the kernels and fill the caches, so that the first page is as quick as the rest."""
    for rule in model.rules(sort="score", reorders=False)[:1]:
        words = [symbol for symbol in rule.source if isinstance(symbol, str)]
        with suppress(SynmtError):
            report(Explanation(decode_nbest(model, words, 2)))
