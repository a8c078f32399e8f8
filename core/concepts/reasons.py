"""Why a query is on topic or not, in words."""

import numpy as np

from core.concepts.ranking import Ground, Ranking

_WORDING = {
    Ground.MEANS: "close in meaning to '{nearest}'",
    Ground.MOVES: "moves with '{followed}' beyond the season (r = {r:.2f})",
    Ground.TELLING_WORD: "most queries with '{word}' move with the concept",
    Ground.ABOVE_CUTOFF: "its score is above the cut-off of {cutoff:.2f}",
    Ground.FORCED_IN: "forced in",
    Ground.FILTER_OFF: "the concept filter is off",
    Ground.UNRELATED: "not close in meaning",
    Ground.BELOW_CUTOFF: "its score is not above the cut-off of {cutoff:.2f}",
    Ground.NO_VECTOR: "none of its words has a vector",
    Ground.NEGATIVE: "matches the negative '{negative}'",
    Ground.FORCED_OUT: "forced out",
}
_STILL = "; movement {r:.2f}, needs {needed:.2f}"


def reasons(ranking: Ranking, columns: np.ndarray) -> list[str]:
    """A clause for each of these queries."""
    concept, meaning, movement = ranking.concept, ranking.meaning, ranking.movement
    grounds = ranking.grounds[columns]
    # Most of a large set share a few reasons, which are worded once.
    kinds = grounds.astype(np.int64)
    if meaning:
        phrase = np.where(
            grounds == Ground.NEGATIVE, meaning.veto[columns], meaning.nearest[columns]
        )
        kinds += len(Ground) * phrase.astype(np.int64)
    if movement:
        measured = np.isfinite(movement.r[columns]) | (grounds == Ground.TELLING_WORD)
        kinds[measured] = -1 - np.flatnonzero(measured)
    _, firsts, places = np.unique(kinds, return_index=True, return_inverse=True)

    def worded(column: int) -> str:
        ground = Ground(ranking.grounds[column])
        wording, facts = _WORDING[ground], dict[str, object](cutoff=ranking.cutoff)
        if meaning:
            facts["nearest"] = concept.positive[meaning.nearest[column]]
            facts["negative"] = (*concept.negative, "")[meaning.veto[column]]
        if movement:
            facts["followed"] = concept.positive[movement.phrase[column]].lstrip("#")
            facts["r"], facts["needed"] = movement.r[column], movement.needed[column]
            facts["word"] = movement.vouched.get(column)
            wording += _STILL * (ground.is_open and bool(np.isfinite(movement.r[column])))
        return wording.format(**facts)

    texts = [worded(column) for column in columns[firsts].tolist()]
    return [texts[place] for place in places.tolist()]
