"""Keep attempts in flight, from the running task and from the ones after it."""

import asyncio
import functools
import sys
from collections import Counter, defaultdict, deque
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from typing import Any

from ..errors import InputError, LLMMathError, OutOfCalls, RunStopped, described
from ..gate.rule import Attempt, Rule
from ..methods.base import Method
from ..models.chat import Reply, Request
from ..notes import Note, Option
from ..problems import Problem
from ..records import Minimum, Result
from ..stats.score import Score, missed_minimum
from ..text import counted, one_line
from .attempts import Send, attempt, foreseen, never_asks, ungraded
from .config import RunConfig
from .recorder import Recorder
from .session import Session
from .tasks import Setup, Task

# For a cell that stops at its verdict: few batches, and little asked in vain.
_MOST_IN_BATCH = 256


class Job:
    """An attempt is known by its index: problem by problem, then by repeat.

    Those that only the rule wants are no part of the score, and have negative indexes.
    """

    def __init__(self, task: Task, rule: Rule) -> None:
        self.task, self.rule = task, rule
        self.results: dict[int, Result] = {}
        self.started = self.running = 0
        self.failure: Exception | None = None
        self.done = asyncio.Event()
        self._places = {problem.id: place for place, problem in enumerate(task.problems)}
        self._to_mend: deque[int] = deque()
        self._mending: set[int] = set()

    def resume(self, last: "Job") -> None:
        """Keep the results of a test's last try, and first ask again for its errors."""
        if (last.task.problems, last.task.repeats) != (self.task.problems, self.task.repeats):
            return
        results = self.results = dict(last.results)
        self._to_mend = deque(sorted(i for i in results if results[i].outcome == "error"))
        self._mending = set(self._to_mend)

    @property
    def exhausted(self) -> bool:
        """No attempt will be started any more."""
        return self.failure is not None or (self.rule.exhausted and not self._to_mend)

    def take(self) -> int | None:
        """The attempt to start, or None while that depends on those under way."""
        if self._mending:
            return self._to_mend.popleft() if self._to_mend else None
        for index in map(self._index, iter(self.rule.next, None)):
            if index not in self.results:
                return index
            self.rule.add(self.results[index])  # a second try retraces the first
        return None

    def _index(self, attempt: Attempt) -> int:
        place, repeats = self._places[attempt.problem], self.task.repeats
        if attempt.repeat < repeats:
            return place * repeats + attempt.repeat
        return -1 - (attempt.repeat * len(self._places) + place)

    def attempt(self, index: int) -> tuple[Problem, int]:
        if index >= 0:
            place, repeat = divmod(index, self.task.repeats)
        else:
            repeat, place = divmod(-1 - index, len(self._places))
        return self.task.problems[place], repeat

    def add(self, index: int, result: Result) -> None:
        self.results[index] = result if index >= 0 else replace(result, adaptive=True, by_gate=True)
        if index in self._mending:
            self._mending.remove(index)
        else:
            self.rule.add(result)

    def scored(self) -> list[Result]:
        return [self.results[index] for index in sorted(self.results) if index >= 0]


class Scheduler:
    """Runs tasks in order, with a bounded number of attempts under way.

    With slow replies in the tail of each task, waiting for one before starting the next would
    leave most connections idle. There is one scheduler in each process that runs tests, and all
    its methods run on the event loop.

    Attributes:
        most_ahead: Caps the attempts started for tasks that are not yet running.
    """

    def __init__(self, config: RunConfig, session: Session, recorder: Recorder) -> None:
        self._config, self.session, self.recorder = config, session, recorder
        # Twice the connections: a request is then ready whenever one frees, or waits to retry.
        # A batch has no connections, and must be filled before its first reply.
        self._window = sys.maxsize if config.batch else 2 * config.concurrency
        self.most_ahead: int | None = None
        self._jobs: dict[int, Job] = {}
        self._measured: dict[int, Job] = {}
        self._queue: deque[Job] = deque()
        self._awaited: list[Job] = []  # several, where a test has threads or is async
        self._attempts: set[asyncio.Task[None]] = set()
        self._priorities = count(1)
        self._silent: list[Method] = []

    async def measure(self, task: Task, ahead: Sequence[Task] = ()) -> list[Result]:
        """The results of `task`. Spare connections go to the tasks in `ahead`.

        Where a test's earlier try has measured the task, only its errors are asked again.
        """
        self.recorder.start(task.order, task.size)
        if task.benchmark and task.order not in self._measured:
            self._report(task, "benchmark", **task.benchmark)
        if self._config.dry_run:
            await self._rehearse(task)
            return []
        job, *later = [await self._job(each) for each in (task, *ahead)]
        self._awaited.append(job)
        self._queue = deque([*self._awaited, *later])
        self._refill()
        try:
            await job.done.wait()
        except asyncio.CancelledError:  # the job is kept, for a second try to go on with
            self._queue = deque(each for each in self._awaited if each is not job)
            raise
        finally:
            self._awaited.remove(job)
        self._measured[task.order] = self._jobs.pop(task.order, job)
        if self._config.baseline:
            asked = None if job.failure else len(job.results)
            self.recorder.decide(task.order, job.rule.finding(), asked)
        if job.failure:
            raise job.failure
        return job.scored()

    async def solve(
        self, setup: Setup, problem: Problem, repeat: int, spend: Callable[[], None]
    ) -> Result:
        """One attempt outside any task. `spend` is called before each call, and may refuse it."""
        calls = 0

        async def send(request: Request) -> Reply:
            nonlocal calls
            spend()
            calls += 1
            return await self.sender(setup)(request)

        with _blaming(setup.method):
            result = await attempt(setup, problem, repeat, send)
        if not calls:  # the method has a model of its own, and a search must still end
            spend()
        return await self._settled(result, problem)

    async def _settled(self, result: Result, problem: Problem, priority: int = 0) -> Result:
        if result.sure or not self._config.judge:
            return result
        result = await self.session.settle(result, priority)
        return replace(result, solution=None if result.correct else problem.solution or None)

    def sender(self, setup: Setup, priority: int = 0) -> Send:
        model, state = setup.model, setup.state
        # Two names for what a server calls one model may be two checkpoints, loaded in turn.
        if model.name != model.model and not self._config.is_identified(model):
            state = f"{model.name}:{state}"

        def send(request: Request) -> Awaitable[Reply]:
            if state or setup.asker:
                request = replace(request, state=state, asker=setup.asker)
            return self.session.ask(model, request, priority)

        return send

    async def drain(self) -> None:
        """Start nothing more, and let the attempts under way be recorded."""
        self._queue.clear()
        if self._attempts:
            await asyncio.wait(self._attempts)
        while self._config.baseline and self._jobs:  # asked ahead, or else interrupted
            order, job = self._jobs.popitem()
            if job.results:
                self.recorder.decide(order, job.rule.finding(), None)

    async def _job(self, task: Task) -> Job:
        job = self._jobs.get(task.order)
        # What was asked ahead does not count if the test turns out to have another model.
        if job is None or job.task.setup.model != task.setup.model:
            job = self._jobs[task.order] = await self._new_job(task)
            if task.order in self._measured:
                job.resume(self._measured[task.order])
        return job

    async def _new_job(self, task: Task) -> Job:
        if not self._config.baseline:
            return Job(task, Rule((problem.id for problem in task.problems), task.repeats))
        setup = task.setup
        with _blaming(setup.method):
            known = await foreseen(setup, task.problems[0], with_prompt=self._config.baseline_add)
        batch = _MOST_IN_BATCH if self._config.batch else min(setup.batch_size, _MOST_IN_BATCH)
        in_flight = max(self._config.concurrency, batch)
        return Job(task, await self.recorder.rule(task.order, known, setup.grading, in_flight))

    def _refill(self) -> None:
        for job in self._awaited if self._config.stop_early else ():
            if job.rule.has_failed:
                self.recorder.stop_for(job.task.order)
        while self._queue and self._queue[0].exhausted:
            self._queue.popleft()
        for job in self._queue:
            if not self._has_room(job):
                break
            self._feed(job)
        for job in self._awaited:
            if job.exhausted and not job.running:
                job.done.set()

    def _feed(self, job: Job) -> None:
        while self._has_room(job) and not job.exhausted:
            if job not in self._awaited and self._too_far_ahead():
                return
            try:
                index = job.take()
            except Exception as error:  # in a callback it would be lost, and the test would hang
                job.failure, index = error, None
            if index is None:
                return
            running = asyncio.create_task(self._attempt(job, index))
            running.add_done_callback(functools.partial(self._finished, job))
            self._attempts.add(running)
            job.started += 1
            job.running += 1

    def _has_room(self, job: Job) -> bool:
        """A model that takes batches has its next one ready while it works on this one."""
        return len(self._attempts) < max(self._window, 2 * job.task.setup.batch_size)

    def _too_far_ahead(self) -> bool:
        if self.most_ahead is None:
            return False
        ahead = (job.started for job in self._jobs.values() if job not in self._awaited)
        return sum(ahead) >= self.most_ahead

    async def _attempt(self, job: Job, index: int) -> None:
        task, setup = job.task, job.task.setup
        problem, repeat = job.attempt(index)
        priority = next(self._priorities)
        send = self.sender(setup, priority)
        try:
            with _blaming(setup.method):
                result = await attempt(setup, problem, repeat, send)
            job.add(index, await self._settled(result, problem, priority))
            if self._jobs.get(task.order) is job:
                self.recorder.record(task.order, index, job.results[index])
        except RunStopped as stop:
            job.failure = job.failure or stop
        except Exception as error:  # of whatever kind, or the score would just lack this result
            job.failure = error
        except (asyncio.CancelledError, GeneratorExit):
            job.failure = job.failure or RunStopped("the run was interrupted.")
            raise

    def _finished(self, job: Job, running: asyncio.Task[None]) -> None:
        self._attempts.discard(running)
        job.running -= 1
        self._refill()

    async def _rehearse(self, task: Task) -> None:
        """Go through the method's steps, but not the grader's, which may call a model too."""
        from .dry_run import first_request

        setup, method = task.setup, task.setup.method
        forecast = await self.recorder.forecast(task.order) if self._config.baseline else None
        if never_asks(method):
            self._pass_over(method, "was not run")
        unshown = [task]

        def send(request: Request) -> Awaitable[Reply]:
            if unshown:
                self._report(task, "request", **first_request(unshown.pop(), request))
            return self.sender(setup)(request)

        for index in range(forecast.likely if forecast else task.size):
            if method in self._silent:
                return
            repeat, place = divmod(index, len(task.problems))
            with _blaming(method):
                result = await ungraded(setup, task.problems[place], repeat, send)
            if self._config.judge and not setup.grader:  # as if the rules were unsure of all
                await self.session.settle(replace(result, sure=False, grading={}), 0)
            if not result.calls:
                self._pass_over(method, "was run only until that showed")

    def _report(self, task: Task, kind: str, **details: Any) -> None:
        setup = task.setup
        place = {"test": setup.test, "cell": setup.cell, "model": setup.model.name}
        self.recorder.report(task.order, {"type": kind, **place, **details})

    def _pass_over(self, method: Method, what_happened: str) -> None:
        self._silent.append(method)
        if method.parts:
            self.session.note(
                f"The method {method.name} has a part that does not call `ask`, and "
                f"{what_happened}, so its calls are not counted here. What that part sends by "
                "itself is not held to a budget."
            )
        else:
            self.session.note(
                f"The method {method.name} does not call `ask`, and {what_happened}. Whatever it "
                "sends by itself is neither counted here nor held to a budget."
            )


@contextmanager
def _blaming(method: Method) -> Iterator[None]:
    try:
        yield
    except (LLMMathError, OutOfCalls, asyncio.CancelledError, GeneratorExit):
        raise
    except BaseException as error:  # pytest.fail and sys.exit too, which would end the loop
        raise InputError(f"the method {method.name} {described(error)}. Fix it there.") from None


def unanswered(results: Sequence[Result], *, can_resume: bool) -> str:
    """What to say of the results that are errors, or nothing."""
    errors = Counter(result.error for result in results if result.outcome == "error")
    if not errors:
        return ""
    cause = one_line(errors.most_common(1)[0][0], 600)
    text = f"{errors.total()} of {counted(len(results), 'problem')} got no reply: " + cause
    again = Note("\nRun again with ", Option("cache", "reuse"), " to ask for just those.")
    return text + again if can_resume else text


def below(results: Sequence[Result], least: float) -> dict[Minimum, str]:
    """What to say of each test whose accuracy is under `least`."""
    tests = defaultdict(list)
    for result in results if least else ():
        tests[Minimum(result.test, result.model, least)].append(result)
    missed = {held: missed_minimum(Score(own), least) for held, own in tests.items()}
    return {held: Note(f"{held.test}: ", said) for held, said in missed.items() if said}
