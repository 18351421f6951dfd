"""Run one job's array operations on the engine's threads. NumPy, SciPy and OpenCV release the GIL."""

import operator
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import Context, ContextVar
from functools import lru_cache, partial
from itertools import islice
from typing import Any, cast

from threadpoolctl import ThreadpoolController

MAX_PENDING_CALLS = 4

_current_executor: ContextVar[Executor | None] = ContextVar("executor", default=None)


@lru_cache(maxsize=1)
def _get_threadpool_controller(module_count: int) -> ThreadpoolController:
    """Scan the loaded libraries, again whenever `module_count` changes: a later import may load another BLAS."""
    return ThreadpoolController()


class _SharedBlasLimit:
    """Limits BLAS to one thread while any job runs.

    The setting is process-wide, so the first job sets it and the last restores it. threadpoolctl silently ignores a
    restore from another thread than the one that set the limit, so a dedicated thread does both.
    """

    def __init__(self) -> None:
        self._restore_stack = ExitStack()
        self.reset_after_fork()

    def reset_after_fork(self) -> None:
        """Forget the jobs of the parent process, whose threads do not exist in a child."""
        self._lock = threading.Lock()
        self._job_count = 0
        self._control_thread = ThreadPoolExecutor(1)
        self._restore_stack.close()

    def _apply_limit(self) -> None:
        controller = _get_threadpool_controller(len(sys.modules))
        self._restore_stack.enter_context(controller.limit(limits=1, user_api="blas"))

    def __enter__(self) -> None:
        with self._lock:
            if not self._job_count:
                self._control_thread.submit(self._apply_limit).result()
            self._job_count += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._job_count -= 1
            if not self._job_count:
                self._control_thread.submit(self._restore_stack.close).result()


_blas_limit = _SharedBlasLimit()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_blas_limit.reset_after_fork)


@contextmanager
def use_executor(executor: Executor | None) -> Iterator[None]:
    """Make `parallel_map` run on `executor` and on its caller's thread in this context, or serially if it is None.

    BLAS is limited to one thread meanwhile, because its threads spin after each call on cores that the next stage
    needs.
    """
    token = _current_executor.set(executor)
    try:
        with _blas_limit:
            yield
    finally:
        _current_executor.reset(token)


class DeferredCall[T]:
    """A call that runs when its result is needed, unless a thread of the executor has taken it before that."""

    def __init__(self, function: Callable[[], T]) -> None:
        self._function = function
        self._future: Future[T] | None = None

    @property
    def is_done(self) -> bool:
        """Whether the call has returned or raised."""
        return self._future is not None and self._future.done()

    def start_call(self) -> None:
        """Submit the call, if it has not started and `parallel_map` would run in parallel."""
        executor = _current_executor.get()
        if executor and self._future is None:
            self._future = executor.submit(self._function)

    def cancel_call(self) -> bool:
        """Withdraw the call from the executor, and return True, unless it has started."""
        return self._future is None or self._future.cancel()

    def run_if_pending(self) -> Future[T]:
        """Run the call on this thread unless it has started, in an empty context as on the executor."""
        if self.cancel_call():
            self._future = Future()
            try:
                self._future.set_result(Context().run(self._function))
            except Exception as error:
                self._future.set_exception(error)
        assert self._future is not None
        return self._future

    def get_result(self) -> T:
        """Return the call's result, or raise its exception."""
        return self.run_if_pending().result()


def _iterate_results[T](functions: Iterator[Callable[[], T]], max_pending_count: int) -> Iterator[T]:
    """Yield the result of each function in order. This thread runs pending calls too, rather than wait."""
    calls: deque[DeferredCall[T]] = deque()
    try:
        while True:
            for function in islice(functions, max_pending_count - len(calls)):
                calls.append(DeferredCall(function))
                calls[-1].start_call()
            if not calls:
                return
            for call in calls:
                if calls[0].is_done:
                    break
                call.run_if_pending()
            yield calls.popleft().get_result()
    finally:
        for call in calls:
            call.cancel_call()


def parallel_map[T](function: Callable[..., T], *iterables: Iterable[Any]) -> list[T]:
    """Return `list(map(function, *iterables))`.

    The calls run in parallel inside `use_executor`, and serially elsewhere, as in training or within one of them.
    """
    if _current_executor.get() is None:
        return list(map(function, *iterables, strict=True))
    functions = (partial(function, *arguments) for arguments in zip(*iterables, strict=True))
    return list(_iterate_results(functions, sys.maxsize))


def iterate_parallel[T, U](function: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    """Return `map(function, items)` as `parallel_map` would run it, but holding only a few results at a time."""
    if _current_executor.get() is None:
        return map(function, items)
    return _iterate_results((partial(function, item) for item in items), MAX_PENDING_CALLS)


def run_parallel[T, U](first_function: Callable[[], T], second_function: Callable[[], U]) -> tuple[T, U]:
    """Call two functions through `parallel_map`, and return both results."""
    first_result, second_result = parallel_map(operator.call, (first_function, second_function))
    return cast(T, first_result), cast(U, second_result)
