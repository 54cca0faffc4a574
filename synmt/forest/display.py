"""What everything that can be looked at shares. The pictures themselves are in `synmt.view`."""

import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from networkx import DiGraph

    from synmt.view.picture import Picture

    Graph = DiGraph[str]

_ILLEGIBLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class Drawable:
    """Shows as a picture in Jupyter."""

    def draw(self, kind: str | None = None, **options: Any) -> "Picture":
        """A picture to show, print or save. See `synmt.draw` for the kinds."""
        from synmt.view.drawing import draw

        return draw(self, kind, **options)

    def _repr_svg_(self) -> str:
        return self.draw().svg


def legible(text: str) -> str:
    """Spell out the characters that XML forbids or a terminal obeys."""
    return _ILLEGIBLE.sub(lambda match: ascii(match[0])[1:-1], text)


def new_graph() -> "Graph":
    import networkx

    return networkx.DiGraph()


def add_node(graph: "Graph", node: str, kind: str, label: str, **attributes: str | float) -> str:
    """Add a node that GraphML can hold, and give its id."""
    named = {"kind": kind, "label": label, **attributes}
    plain = {legible(k): legible(v) if isinstance(v, str) else v for k, v in named.items()}
    graph.add_node(node := legible(node), **plain)
    return node
