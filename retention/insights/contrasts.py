"""The search for contrast rules, after TAR3. A set of students is held as bits, those of the target class first."""

from dataclasses import dataclass

import numpy as np

MOST_CONDITIONS = 10
_DRAWS, _PATIENCE = 200, 2
_WORTH_READING = 1.03
Rule = tuple[int, ...]  # The places of its conditions.


def as_bits(flags: np.ndarray) -> np.ndarray:
    packed = np.packbits(flags, axis=-1)
    return np.ascontiguousarray(np.pad(packed, [(0, 0)] * (flags.ndim - 1) + [(0, -packed.shape[-1] % 8)])).view(
        np.uint64
    )


@dataclass(frozen=True)
class Search:
    conditions: np.ndarray  # A row of bits for each.
    targets: slice  # The words that hold the target class.
    among: np.ndarray  # The students who count.
    fewest: int

    def cover(self, rule: Rule) -> np.ndarray:
        return np.bitwise_and.reduce(self.conditions[list(rule)], axis=0) & self.among

    def tally(self, bits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Students, and those of them in the target class."""
        counts = np.bitwise_count(bits)
        return counts.sum(axis=-1, dtype=np.int32), counts[..., self.targets].sum(axis=-1, dtype=np.int32)

    def worth(self, bits: np.ndarray) -> np.ndarray:
        """Lift above 1, times the root of the support. Lift alone would favour flukes among a few students."""
        (size, hits), (everyone, all_hits) = self.tally(bits), self.tally(self.among)
        lift = hits / size.clip(1) * everyone / max(all_hits, 1)
        return np.where(size >= self.fewest, (lift - 1) * np.sqrt(size), 0).clip(0)

    def best(self, rng: np.random.Generator) -> Rule:
        """Draws conjunctions of conditions in proportion to their worth, until rounds bring nothing better."""
        alone = self.worth(self.conditions & self.among)
        if not alone.any():
            return ()
        best, stale = self._climb((int(alone.argmax()),)), 0
        while stale < _PATIENCE:
            drawn = rng.choice(len(alone), (_DRAWS, MOST_CONDITIONS), p=alone**2 / (alone**2).sum())
            lengths = np.minimum(1 + rng.geometric(0.6, _DRAWS), MOST_CONDITIONS)
            covers = self.conditions[drawn[:, 0]] & self.among
            for place in range(1, lengths.max()):
                covers[lengths > place] &= self.conditions[drawn[lengths > place, place]]
            luckiest = self.worth(covers).argmax()
            found = self._climb(tuple(dict.fromkeys(drawn[luckiest, : lengths[luckiest]].tolist())))
            better = found and (not best or self.worth(self.cover(found)) > self.worth(self.cover(best)))
            best, stale = (found, 0) if better else (best, stale + 1)
        return best

    def pruned(self, rule: Rule) -> Rule:
        """Without the conditions that add nothing."""
        while rule:
            gains = [self._gain(rule, place) for place in range(len(rule))]
            # The best of this many idle conditions would reach about this much by luck.
            if min(gains) > np.sqrt(2 * np.log(len(self.conditions) + 1)):
                break
            rule = _without(rule, int(np.argmin(gains)))
        return rule

    def _gain(self, rule: Rule, place: int) -> float:
        """The z-score of the rule's students against those whom this one condition keeps out.

        It is 0 for a condition that adds too little worth to be worth reading, however sure.
        """
        if self.worth(self.cover(rule)) < _WORTH_READING * self.worth(self.cover(_without(rule, place))):
            return 0.0
        (size, hits), (wider, wider_hits) = self.tally(self.cover(rule)), self.tally(self.cover(_without(rule, place)))
        rate = wider_hits / max(wider, 1)
        spread = np.sqrt(size * rate * (1 - rate) * (1 - size / max(wider, 1)))
        return float((hits - size * rate) / spread) if spread else 0.0

    def _climb(self, rule: Rule) -> Rule:
        """Tries the best condition in each place, and in one more."""
        rule = self.pruned(rule)
        for _ in range(MOST_CONDITIONS):
            start = rule
            for place in (*[0] * len(rule), MOST_CONDITIONS):
                rest = _without(rule, place)
                if len(rest) < MOST_CONDITIONS:
                    worths = self.worth(self.conditions & self.cover(rest))
                    rule = tuple(dict.fromkeys([*rest, int(worths.argmax())])) if worths.any() else rule
            if set(rule := self.pruned(rule)) == set(start):
                break
        return rule if self.worth(self.cover(rule)) > 0 else ()


def _without(rule: Rule, place: int) -> Rule:
    return rule[:place] + rule[place + 1 :]
