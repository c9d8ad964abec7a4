"""How many copies of an app repay their start."""

import math

from faultlab.engine.options import cores

# Past this, faultlab's own process is the limit for all but the slowest apps.
_MOST_COPIES = 8
# With all faults a story brings about ten trials, and a trial about a dozen requests.
_FAULTS_PER_TRIAL, _REQUESTS_PER_TRIAL = 6, 12
_LEAST_START = 0.3


def copies_for(stories: int, faults: int, *, request_seconds: float, start_seconds: float, lag: float) -> int:
    """With n copies the trials take an nth of their time, and the starts n times one's. This makes the sum least."""
    work = stories * (1 + faults / _FAULTS_PER_TRIAL) * _REQUESTS_PER_TRIAL * (request_seconds + lag)
    # Trials also wait, and far more in an app that works in the background.
    most = min(_MOST_COPIES, 2 * cores() + 2 if lag else cores() + 2)
    return max(1, min(most, round(math.sqrt(work / max(start_seconds, _LEAST_START)))))
