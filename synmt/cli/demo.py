"""`synmt demo`."""

from importlib.resources import as_file, files

from synmt.cli.options import Threads

_MORE_SENTENCES = 5
_RULES = 6


def demo(threads: Threads = None) -> None:
    """Train on the built-in English-Japanese treebank, and translate unseen sentences."""
    import synmt

    with as_file(files("synmt.corpora") / "enja") as folder:
        corpus = synmt.read_corpus(folder / "train.en.trees", folder / "train.ja.trees")
        test = synmt.read_corpus(folder / "test.en", folder / "test.ja")
    print(f"Training on {len(corpus)} model-written English-Japanese pairs of trees.", flush=True)
    grammar = synmt.train(corpus, style="tree-to-tree", strict=True, threads=threads)
    sentences = [" ".join(pair.source) for pair in test]
    first, *others = results = list(synmt.decode_all(grammar, sentences, threads=threads))

    print(f"\nSome of its {len(grammar):,} rules:\n\n{grammar.rules(source='listening')[:_RULES]}")
    print(f"\nA sentence that it has never seen:\n\n{sentences[0]}\n{first}\n")
    first.source_tree.pretty_print()
    first.tree.pretty_print()
    print(f"The rules that it used:\n\n{first.derivation}\n\nMore unseen sentences:\n")
    for sentence, result in zip(sentences[1 : _MORE_SENTENCES + 1], others, strict=False):
        print(f"{sentence}\n{result}\n")
    exact = sum(result.tokens == pair.target for result, pair in zip(results, test, strict=True))
    print(f"{exact} of {len(test)} unseen sentences match their reference exactly.")
