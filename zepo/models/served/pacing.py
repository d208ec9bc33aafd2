"""When a failed request is tried again, and when it is given up."""

import random
import threading
import time

from zepo.errors import ModelError
from zepo.models.served.failures import Transient

# With 30 % of requests failing, 20 failures in a row befall one request in 30 billion.
_ATTEMPTS = 20
_ATTEMPTS_BEFORE_FIRST_ANSWER = 10
_ATTEMPTS_TO_CONNECT = 4
_LONGEST_WAIT_SECONDS = 900


class Pacing:
    """Shared by all requests to one endpoint, so that a rate limit holds back every one of them."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._lock = threading.Lock()
        self._jitter = random.Random()
        self._answered = False
        self._resume_at = 0.0
        self._pauses = 0
        self._paused_seconds = 0.0

    def pause_left(self) -> float:
        return max(self._resume_at - time.monotonic(), 0.0)

    def succeeded(self) -> None:
        with self._lock:
            self._answered, self._pauses, self._paused_seconds = True, 0, 0.0

    def failed(self, failure: Transient, attempts: int) -> float:
        """The seconds that this request waits, apart from any shared pause. Raises to give up."""
        if (failure.wait or 0) > _LONGEST_WAIT_SECONDS:
            raise ModelError(
                f"{self._name} asks to wait {failure.wait:.0f} seconds ({failure}). "
                "Run the same command later; it goes on from here."
            )
        if failure.rate_limit:
            self._pause_all(failure)
            return 0.0
        if not self._answered and failure.unreachable and attempts >= _ATTEMPTS_TO_CONNECT:
            raise ModelError(
                f"{self._name} cannot be reached ({failure}). Check the address, and that the server runs."
            )
        if attempts >= (_ATTEMPTS if self._answered else _ATTEMPTS_BEFORE_FIRST_ANSWER):
            raise ModelError(
                f"{self._name} failed {attempts} times in a row ({failure}). Check the server; "
                "the same command then goes on from here."
            )
        return max(failure.wait or 0.0, self._back_off(attempts))

    def _pause_all(self, failure: Transient) -> None:
        with self._lock:
            if self._paused_seconds > _LONGEST_WAIT_SECONDS:
                raise ModelError(
                    f"{self._name} has been over its rate limit for {self._paused_seconds:.0f} seconds "
                    f"({failure}). Lower --concurrency, or run the same command later."
                )
            left = self.pause_left()
            # Requests that were sent together are turned away together, and count as one.
            self._pauses += left == 0
            pause = failure.wait or self._back_off(self._pauses)
            if pause > left:
                self._paused_seconds += pause - left
                self._resume_at = time.monotonic() + pause

    def _back_off(self, failures: int) -> float:
        return min(0.05 * 1.6 ** min(failures, 20), 20.0) * self._jitter.uniform(0.5, 1.0)
