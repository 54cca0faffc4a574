"""HTML, from templates that escape every word."""

from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from synmt.forest.display import legible
from synmt.view.canvas import colour_of
from synmt.view.drawing import draw
from synmt.view.text import symbol_by_symbol

if TYPE_CHECKING:
    from synmt.view.explanation import Explanation


def _shown(value: object) -> object:
    return legible(value) if type(value) is str else value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("synmt.view"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["picture"] = lambda thing, kind=None: Markup(draw(thing, kind).svg)
    environment.filters["notation"] = lambda rule: symbol_by_symbol(str(rule))
    environment.filters["colour"] = colour_of
    environment.filters["whole"] = "{:,.0f}".format
    environment.filters["decimal"] = "{:.3f}".format
    environment.filters["percent"] = "{:.0%}".format
    return environment


@cache
def _asset(name: str) -> Markup:
    return Markup((files("synmt.view") / "static" / name).read_text("utf-8"))


def render(template: str, **values: object) -> str:
    return _environment().get_template(f"{template}.html").render(values)


def fragment(macro: str, thing: object) -> str:
    """One of the parts, with its styles, for a notebook."""
    part = getattr(_environment().get_template("parts.html").module, macro)(thing)
    return f'<div class="synmt"><style>{_asset("style.css")}</style>{part}</div>'


def report(explanation: "Explanation") -> str:
    """A page that needs no other file."""
    return render("report", why=explanation, style=_asset("style.css"), script=_asset("trees.js"))
