"""From a CRF's chance for a value to how often such values are right. It learnt from guesses."""

from typing import NamedTuple

import numpy as np

from fewform.data.arrays import Doubles, Flags

# Logistic regressions on 17 development sets. Each has a slope on the CRF's log odds, an offset for
# values that hold a match of the list, one for the others, and the latter's slope on the model's
# mean chance: a model that is unsure of most values is wrong more often than it knows.
# The first two lean a little to doubt, since the worst sets are those where a model is too sure.
_ROWS = 0.75, -1.31, -1.26, -0.89
_VALUES = 0.84, -0.38, 0.42, 3.0
_LABELLED = 0.96, -0.48, -0.43, 0.0
_USUAL_CHANCE = 0.8
# With this many labelled values, a model is halfway to `_LABELLED`.
_HALFWAY = 100
# Beyond these, the CRF's odds tell nothing more.
_RANGE = 0.02, 0.99


class Calibration(NamedTuple):
    slope: float = 1.0
    listed: float = 0.0
    unlisted: float = 0.0

    @classmethod
    def of(cls, by_rows: bool, labelled_values: int, chances: Doubles) -> "Calibration":
        """For a model that gives these chances to the values of its own text."""
        share = labelled_values / (labelled_values + _HALFWAY)
        mixed = np.array([1 - share, share]) @ np.array([_ROWS if by_rows else _VALUES, _LABELLED])
        slope, listed, unlisted, by_mean = mixed.tolist()
        above_usual = float(chances.mean()) - _USUAL_CHANCE if len(chances) else 0.0
        return cls(slope, listed, round(unlisted + by_mean * above_usual, 3))

    def __call__(self, chances: Doubles, is_listed: Flags) -> Doubles:
        against = (1 / chances.clip(*_RANGE) - 1) ** self.slope
        against *= np.where(is_listed, np.exp(-self.listed), np.exp(-self.unlisted))
        return np.asarray(np.round(1 / (1 + against), 4))
