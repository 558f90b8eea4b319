"""Scores every pair of a class by the cosine similarity of their sets of n-grams.

An n-gram's weight is its inverse document frequency: the fewer programs have it, the more it
counts. A program with little code of its own also gets a ceiling, which scales its scores down.
"""

import math
import statistics
import sys
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from grader.code_similarity.ngrams import Fragment, ngram_hashes

# A weight is a whole number, so that sums are exact and depend on no order. The most characters
# that are read of a submission, with 32 n-grams each at this weight, still fit in 32 bits.
_MAX_WEIGHT = 255
_SUM_BYTES = 4
_LOOP_LIMIT = 24
"""An n-gram that more programs have is added up in long integers, and not in a loop."""

# What a program needs for its ceiling to be as high as it can be. See `_ceilings`.
_ENOUGH_TOKENS = 30
_ENOUGH_RARE = 25
_ENOUGH_PARTLY_RARE = 10
MAJORITY_CEILING = 0.6
"""The highest ceiling of a program that has only n-grams which most of the class has too."""


@dataclass(frozen=True)
class Scores:
    """The scores of a class. Programs are numbered in the order in which they were given."""

    rows: list["array[float]"]
    """`rows[b][a]`, for `a < b`, is the score of that pair, from 0 to 1."""
    ceilings: list[float]
    """The highest score that each program can reach: below 1 if it has little code of its own."""
    common: set[int]
    """The n-grams that most of the class wrote."""


def score_class(programs: Iterable[Sequence[Fragment]]) -> Scores:
    """Score every pair of `programs`. Only one program's tokens are held at a time."""
    # An inverted index: the numbers of the programs that have each n-gram.
    postings: defaultdict[int, list[int]] = defaultdict(list)
    postings_by_program = []
    token_counts = []
    for number, program in enumerate(programs):
        sequences = [fragment.tokens for fragment in program]
        token_counts.append(sum(map(len, sequences)))
        own_postings = [postings[ngram] for ngram in ngram_hashes(sequences)]
        for posting in own_postings:
            posting.append(number)
        postings_by_program.append(own_postings)

    # Two who share an n-gram say nothing of its rarity, so a class has at least a third member.
    class_size = max(3, len(token_counts) - token_counts.count(0))
    majority = class_size // 2 + 2
    # Both lists are indexed by an n-gram's frequency: the number of programs that have it.
    rarities = [_rarity(frequency, class_size, majority) for frequency in range(class_size + 1)]
    weights = [math.ceil(_MAX_WEIGHT * rarity / rarities[2]) for rarity in rarities]

    norms = []
    rare = []
    partly_rare = []
    for own_postings in postings_by_program:
        total_weight = 0
        rare_count = 0
        fractions = []
        for frequency, count in Counter(map(len, own_postings)).items():
            total_weight += weights[frequency] * count
            if frequency < majority:
                rare_count += count
            fractions.append(count * min(1, rarities[frequency] / rarities[majority - 1]))
        norms.append(math.sqrt(total_weight) or 1)
        rare.append(rare_count)
        partly_rare.append(sum(fractions))

    ceilings = _ceilings(token_counts, rare, partly_rare)
    common = {ngram for ngram, posting in postings.items() if len(posting) >= majority}
    shared = _shared_weights(postings, weights, len(token_counts))
    return Scores(_cosines(shared, norms, ceilings), ceilings, common)


def _rarity(frequency: int, class_size: int, majority: int) -> float:
    """The inverse document frequency of an n-gram, which fades to 0 as a majority becomes all.

    One that a single program has counts no more than one that two have. Otherwise a copier could
    lower a score by padding the copy.
    """
    fading = min(1, (class_size - frequency) / (class_size - majority + 1))
    return math.log(class_size / max(frequency, 2)) * fading


def _ceilings(token_counts: list[int], rare: list[int], partly_rare: list[float]) -> list[float]:
    """The highest score that each program can reach.

    Agreement in a few tokens, or only in what most of the class wrote, is little evidence.
    `rare` counts a program's n-grams that most of the class lacks. `partly_rare` adds a fraction
    for each that only some lack. So copies that are a majority still score, and a template, which
    nobody lacks, does not.
    """
    median_count = statistics.median(list(filter(None, token_counts)) or [0])
    enough_tokens = min(_ENOUGH_TOKENS, max(median_count, _ENOUGH_TOKENS / 2))
    ceilings = []
    for token_count, by_rare, by_partly_rare in zip(
        token_counts,
        _sufficiency(rare, _ENOUGH_RARE),
        _sufficiency(partly_rare, _ENOUGH_PARTLY_RARE),
        strict=True,
    ):
        by_length = min(1, token_count / enough_tokens) ** 2
        ceilings.append(by_length * max(by_rare, MAJORITY_CEILING * by_partly_rare))
    return ceilings


def _sufficiency(amounts: Sequence[float], least: int) -> list[float]:
    """From 0 to 1, how near each amount is to enough: a third of the median, or else `least`."""
    enough = max(least, statistics.median(amounts) / 3)
    return [min(1, amount / enough) ** 2 for amount in amounts]


def _cosines(
    shared_rows: Iterable[list[int]], norms: list[float], ceilings: list[float]
) -> list["array[float]"]:
    """Turn shared weights into scores: each pair's cosine, times the lower of its two ceilings."""
    rows = []
    for shared_row, norm, ceiling in zip(shared_rows, norms, ceilings, strict=True):
        row = []
        for shared, other_norm, other_ceiling in zip(shared_row, norms, ceilings, strict=False):
            # This runs for every pair, where a call of `min` would be slow.
            lower_ceiling = other_ceiling if other_ceiling < ceiling else ceiling
            row.append(round(shared / (norm * other_norm) * lower_ceiling, 6))
        rows.append(array("d", row))
    return rows


def _shared_weights(
    postings: dict[int, list[int]], weights: list[int], size: int
) -> Iterator[list[int]]:
    """Yield, for each of the `size` programs, the weight that it shares with each earlier one.

    An n-gram that many programs have would take quadratic time in a loop. Instead it becomes one
    long integer with 32 bits for each program, so that a single addition updates a whole row.
    """
    # N-grams that the very same programs have are added together.
    groups = Counter[tuple[int, ...]]()
    for posting in postings.values():
        if len(posting) > 1 and weights[len(posting)]:
            groups[tuple(posting)] += 1

    looped_rows = [array("I", bytes(_SUM_BYTES * number)) for number in range(size)]
    packed_rows = [0] * size
    for programs, ngram_count in groups.items():
        weight = weights[len(programs)] * ngram_count
        if len(programs) <= _LOOP_LIMIT:
            for index, program in enumerate(programs):
                row = looped_rows[program]
                for earlier in programs[:index]:
                    row[earlier] += weight
        else:
            addends = array("I", bytes(_SUM_BYTES * size))
            for program in programs:
                addends[program] = weight
            packed = int.from_bytes(addends, sys.byteorder)
            for program in programs:
                packed_rows[program] += packed

    for row, packed in zip(looped_rows, packed_rows, strict=True):
        unpacked = array("I", packed.to_bytes(_SUM_BYTES * size, sys.byteorder))
        yield [a + b for a, b in zip(row, unpacked, strict=False)]
