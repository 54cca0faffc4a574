"""Opens saved models."""

from synmt.grammar.model import RuleModel
from synmt.grammar.tree_grammar import TreeGrammar
from synmt.phrase.model import PhraseModel
from synmt.runtime import storage
from synmt.runtime.files import PathLike, format_suffix, read_lines
from synmt.word.model import WordModel

_KINDS: dict[str, type[RuleModel]] = {
    model.KIND: model for model in (TreeGrammar, PhraseModel, WordModel)
}


def load(path: PathLike) -> RuleModel:
    """Map a saved model's folder, or read a written grammar from a `.scfg` or `.sem` file."""
    if format_suffix(path) == ".scfg":
        return TreeGrammar.fromfile(path)
    if format_suffix(path) == ".sem":
        from synmt.semantics.lambda_grammar import read_lambda_grammar

        return read_lambda_grammar(read_lines(path), path)
    return storage.load(path, _KINDS)
