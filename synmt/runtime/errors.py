"""The errors that a user can cause. Each message says where the fault is."""


class SynmtError(Exception):
    """A fault in the user's input or request, as opposed to a bug."""


class InputError(SynmtError, ValueError):
    """Text, trees, links, rules or settings that cannot be used."""

    @classmethod
    def at(cls, name: object, line: int, cause: object) -> "InputError":
        name = "standard input" if name == "-" else name
        return cls(f"{name}, line {line}: {cause}")


class ModelError(SynmtError, ValueError):
    """A folder that does not hold a whole model of a known version."""


class NoDerivationError(SynmtError, ValueError):
    """A sentence that the grammar cannot derive."""
