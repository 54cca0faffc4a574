"""What a peer's files say, before the user's options and our defaults complete it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from synmt.grammar.table import RuleTable
from synmt.runtime.errors import InputError

Aliases = dict[str, tuple[str, float]]
LmFinder = Callable[[str, Path], None]  # Is told the language model that a configuration names.


@dataclass(kw_only=True)
class Draft:
    table: RuleTable  # With its framing rules.
    aliases: Aliases
    weights: dict[str, float] = field(default_factory=dict)
    defaults: dict[str, float] = field(default_factory=dict)  # For when no weights are given.
    implied: dict[str, float] = field(default_factory=dict)  # For when these are not given.
    tied: dict[str, str] = field(default_factory=dict)  # Features that share another's weight.
    renamed: dict[str, str] = field(default_factory=dict)  # Our name for a weight of theirs.
    span_limit: int | None = None
    table_limit: int | None = None
    distortion_limit: int | None = None  # Only phrase models have one.

    def with_limits(self, span: int | None, table: int | None, distortion: int | None) -> "Draft":
        """Override the limits that are given. A span or table limit of 0 means none."""
        is_grammar = self.distortion_limit is None
        if (distortion if is_grammar else span) is not None:
            kinds = ("grammar", "distortion") if is_grammar else ("phrase table", "span")
            raise InputError("a {} has no {} limit".format(*kinds))
        span = self.span_limit if span is None else span
        table = self.table_limit if table is None else table
        if min(span or 0, table or 0) < 0:
            raise InputError("a span or table limit cannot be negative")
        return replace(
            self,
            span_limit=span or None,
            table_limit=table or None,
            distortion_limit=self.distortion_limit if distortion is None else distortion,
        )


def refuse_others(config: Path, what: str, names: Iterable[str]) -> None:
    if listed := ", ".join(names):
        raise InputError(f"{config}: {what} {listed} is not supported")


def located(name: str, config: Path, hint: str = "") -> Path:
    """Find a file that a configuration names, even if the model has moved since."""
    named = Path(name)
    folder = config.absolute().parent
    places = [folder / named, named, folder.parent / named]
    places += [folder.joinpath(*named.parts[k:]) for k in range(1, len(named.parts))]
    for place in places:
        for path in place, Path(f"{place}.gz"):
            if path.is_file():
                return path
    raise InputError(f"{config} names {name}, which is missing or is not a text file{hint}")


def whole_number(text: str, what: str, config: Path) -> int:
    try:
        return int(text)
    except ValueError:
        raise InputError(f"{config}: {what} must be a whole number, not {text!r}") from None
