"""A list of calls that work in place."""

from ._backends import HOST, Backend, backend_for
from ._calls import Operand
from ._core import Failure
from ._errors import Errors, Failures, check_choice, settle
from ._ops import Ops
from ._plan import Event, Plan, PlanStats, follow_producers


class Batch(Ops):
    """Calls of ops, which work in place and give what they would give one by one, member after member.

    Each op is a method that records a call and returns the batch, and nothing runs until `run` or `submit`. An operand
    is a set, an array that stacks the members, or an array that is one member for all. Operands are used where they
    lie, and a batch that is refused has written nothing. Threads may share a batch.

    With `ordered=False`, dependencies are not looked for, so writes that overlap race. `backend` is by default that of
    the first operands.
    """

    __slots__ = ()

    def __len__(self) -> int:
        """The number of items: one for each member of each call."""
        return len(self._batch)

    def __repr__(self) -> str:
        return f"<sheaf.Batch of {len(self)} items>"

    @property
    def backend(self) -> Backend:
        """Where the batch runs."""
        return self._backend or backend_for(HOST)

    def run(self, errors: Errors = "raise") -> Failures:
        """Runs the batch and waits.

        A member with bad data fails alone. That raises a `LinAlgError` after the others have run, or with
        `errors="report"` is only returned.
        """
        check_choice(errors)
        return settle(self._run(), errors)

    def submit(self) -> Event:
        """Starts a run, and may return before it has finished.

        Wait for the event before touching the arrays, unless their library works in the backend's stream.
        """
        follow_producers(self.backend, self._storages)
        return Event(self._batch.submit(self.backend._core))

    def prepare(self) -> Plan:
        """Checks and schedules the calls so far, for a plan that replays them."""
        return Plan(self._batch.prepare(self.backend._core), self.backend, self._storages)

    def rebind(self, *pairs: tuple[Operand, Operand]) -> Plan:
        """Short for `prepare().rebind(*pairs)`."""
        return self.prepare().rebind(*pairs)

    def stats(self) -> PlanStats:
        """Short for `prepare().stats()`."""
        return self.prepare().stats()

    def explain(self) -> str:
        """Short for `prepare().explain()`."""
        return self.prepare().explain()

    def _run(self) -> list[Failure]:
        backend = self.backend
        follow_producers(backend, self._storages)
        return self._batch.run(backend._core)
