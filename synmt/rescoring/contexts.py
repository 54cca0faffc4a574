"""What a network sees when it predicts the next word of one side of a linked sentence pair.

It sees the words before, a window on the other side around the last link, and the other side's
words that nothing has translated yet. So it judges word choice, word order and omissions alike.
"""

import numpy as np

from synmt.corpus.vocabulary import BEGIN, END
from synmt.runtime.arrays import Array, Ragged
from synmt.runtime.jit import kernel
from synmt.runtime.rows import row_of

HISTORY, WINDOW, REMAINING = 4, 5, 16
# The columns of a context: the word to predict, the words with a place each, then the bag.
WORD, PLACED = 0, HISTORY + WINDOW
COLUMNS = 1 + PLACED + REMAINING
NO_WORD = -1
_REACH = 24  # How far from the last link an untranslated word is looked for.


@kernel
def contexts(predicted: Ragged, given: Ragged, links: Ragged, side: int, step: int) -> Array:
    """A row for each word of `predicted` and each sentence's end.

    `side` is its column of links. Both sentences are read forwards, or with a `step` of -1 back.
    """
    rows = np.empty((len(predicted.values) + len(predicted.offsets) - 1, COLUMNS), np.int32)
    rows.fill(NO_WORD)
    for sentence in range(len(predicted.offsets) - 1):
        words, others = row_of(predicted, sentence)[::step], row_of(given, sentence)[::step]
        totals, counts = np.zeros(len(words), np.int64), np.zeros(len(words), np.int64)
        translated_at = np.empty(len(others), np.int64)
        translated_at.fill(len(words))
        for link in range(links.offsets[sentence], links.offsets[sentence + 1]):
            place, other = links.values[link, side], links.values[link, 1 - side]
            if step < 0:
                place, other = len(words) - 1 - place, len(others) - 1 - other
            totals[place] += other
            counts[place] += 1
            translated_at[other] = min(translated_at[other], place)
        centre = -1
        for place in range(len(words) + 1):
            row = rows[predicted.offsets[sentence] + sentence + place]
            row[WORD] = words[place] if place < len(words) else END
            for back in range(1, HISTORY + 1):
                row[back] = words[place - back] if back <= place else BEGIN
            for column in range(WINDOW):
                other = centre + column - WINDOW // 2
                row[1 + HISTORY + column] = (
                    BEGIN if other < 0 else others[other] if other < len(others) else END
                )
            column = 1 + PLACED
            for other in range(max(centre - _REACH, 0), min(centre + _REACH, len(others))):
                if translated_at[other] >= place and column < COLUMNS:
                    row[column] = others[other]
                    column += 1
            if place < len(words) and counts[place]:
                centre = totals[place] // counts[place]
    return rows
