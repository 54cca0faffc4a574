"""Multi30k English-German, trained from its raw files and from its tokenised ones.

    python benchmarks/raw_text.py FOLDER

FOLDER holds {train,dev,test}.{en,de}.gz and {train,dev,test}.raw.{en,de}.gz. The raw model's
output is lower-cased and tokenised as the corpus was, and both are scored on the same reference.
"""

import sys
from pathlib import Path

import sacrebleu
from sacremoses import MosesPunctNormalizer, MosesTokenizer

import synmt
from synmt.runtime.files import read_lines


def translations(folder: Path, kind: str) -> list[str]:
    train, dev = (
        synmt.read_corpus(folder / f"{part}{kind}.en.gz", folder / f"{part}{kind}.de.gz")
        for part in ("train", "dev")
    )
    model = synmt.train(train, dev=dev, style="phrase")
    return list(map(str, synmt.decode_all(model, folder / f"test{kind}.en.gz")))


def like_the_corpus(lines: list[str]) -> list[str]:
    normalizer, tokenizer = MosesPunctNormalizer("de"), MosesTokenizer("de")
    return [tokenizer.tokenize(normalizer.normalize(s.lower()), return_str=True) for s in lines]


def bleu(outputs: list[str], reference: Path, tokenize: str) -> str:
    references = [list(read_lines(reference))]
    return f"{sacrebleu.corpus_bleu(outputs, references, tokenize=tokenize, force=True).score:.2f}"


if __name__ == "__main__":
    data = Path(sys.argv[1])
    raw = translations(data, ".raw")
    print("raw, cased, 13a:", bleu(raw, data / "test.raw.de.gz", "13a"))
    print(
        "raw, lower-cased and tokenised:", bleu(like_the_corpus(raw), data / "test.de.gz", "none")
    )
    print("tokenised:", bleu(translations(data, ""), data / "test.de.gz", "none"))
