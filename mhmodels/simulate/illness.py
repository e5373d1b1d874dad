"""The Markov model of the hidden illness: how its state moves each week, and what makes a crisis likely.

The state is a slow burden (0 recovered, to 4 chronically unwell; it moves over months) and a fast phase (settled,
stressed, prodrome, brink; it moves over weeks), numbered burden * PHASES + phase. It is finite so that the true
risk can be summed exactly.
"""

from dataclasses import dataclass

import numpy as np

from mhmodels.simulate.draws import Flags, Floats, Ints

BURDENS, PHASES = 5, 4
SETTLED, STRESSED, PRODROME, BRINK = range(PHASES)
BURDEN, PHASE = np.divmod(np.arange(BURDENS * PHASES), PHASES)

STATE_ODDS: Floats = np.exp(0.45 * BURDEN + np.array([0, 1.0, 2.2, 3.3])[PHASE])
STATE_SEVERITY: Floats = 0.28 * BURDEN + np.array([0, 0.6, 1.2, 1.8])[PHASE]
CRISIS_SEVERITY = 3.0

_BASE_LOG_ODDS = -7.765
_BEFORE_A_FIRST_CRISIS = -0.9


def _with_staying(moves: Floats) -> Floats:
    return np.asarray(moves + np.diag(1 - moves.sum(axis=1)))


def _transitions() -> Floats:
    burden_moves = _with_staying(
        np.diag([0.004, 0.007, 0.008, 0.008], k=1) + np.diag([0.022, 0.026, 0.026, 0.022], k=-1)
    )
    rows = []
    for burden, phase in zip(BURDEN, PHASE, strict=True):
        # A heavier burden makes a bad patch more likely to start, and to deepen.
        phase_moves = np.array(
            [
                [0, 0.014 + 0.012 * burden, 0.001 + 0.001 * burden, 0],
                [0.25, 0, 0.07 + 0.02 * burden, 0.01],
                [0.05, 0.16, 0, 0.14 + 0.015 * burden],
                [0.02, 0.06, 0.20, 0],
            ]
        )
        rows.append(np.outer(burden_moves[burden], _with_staying(phase_moves)[phase]).ravel())
    return np.array(rows)


TRANSITIONS = _transitions()


@dataclass(frozen=True)
class LatestEpisode:
    """The facts of each patient's latest episode that affect relapse. All are fixed at its onset."""

    last_week: Ints
    number: Ints  # 1 for a patient's first, and 0 before it
    admitted: Flags
    followed_up: Flags  # seen in the days after leaving the ward

    def __getitem__(self, which: Ints) -> LatestEpisode:
        return LatestEpisode(self.last_week[which], self.number[which], self.admitted[which], self.followed_up[which])


def onset_odds(week: int, season: float, frailty: Floats, latest: LatestEpisode) -> Floats:
    """The odds of an onset in `week`, still to be multiplied by STATE_ODDS.

    They are zero until a whole week has passed without a crisis, since an earlier one would be the same episode.
    """
    quiet_weeks = week - latest.last_week - 1
    since = np.maximum(quiet_weeks - 1, 0)
    aftermath = 1.3 * np.exp(-since / 4) + 0.5 * np.exp(-since / 40)
    after_ward = latest.admitted * np.where(latest.followed_up, 0.25, 0.75) * np.exp(-since / 6)
    kindling = np.where(latest.number > 0, 0.2 * np.log(np.clip(latest.number, 1, 8)), _BEFORE_A_FIRST_CRISIS)
    log_odds = _BASE_LOG_ODDS + frailty + aftermath + after_ward + kindling + 0.05 * season
    return np.where(quiet_weeks >= 1, np.exp(log_odds), 0.0)
