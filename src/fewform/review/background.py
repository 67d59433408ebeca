"""Doing one job again and again in a thread, so that nobody waits for it."""

import logging
from collections.abc import Callable
from threading import Condition, Thread
from typing import Generic, TypeVar

from fewform.errors import InputError

T = TypeVar("T")


class Background(Generic[T]):
    """The job is given its last result. All that is asked for during one run shares the next."""

    def __init__(self, job: Callable[[T], T], first: T) -> None:
        self.latest, self.error, self.is_busy = first, "", False
        self._job, self._is_wanted, self._changed = job, False, Condition()
        self._is_spoilt = False

    def again(self, spoils: bool = False) -> None:
        """With `spoils`, the result of a run that is under way is not used."""
        with self._changed:
            self._is_wanted, self._is_spoilt = True, self._is_spoilt or spoils
            if not self.is_busy:
                self.is_busy = True
                Thread(target=self._run, daemon=True).start()

    def wait(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self.is_busy)

    def _run(self) -> None:
        while self._takes_a_turn():
            try:
                result = self._job(self.latest)
                with self._changed:
                    self.latest, self.error = self.latest if self._is_spoilt else result, ""
            except InputError as error:
                self.error = str(error)
            except Exception as error:  # Else the page would wait for ever.
                logging.getLogger("fewform").exception("Relearning failed: %r", error)
                self.error = repr(error)

    def _takes_a_turn(self) -> bool:
        with self._changed:
            self.is_busy, self._is_wanted, self._is_spoilt = self._is_wanted, False, False
            self._changed.notify_all()
            return self.is_busy
