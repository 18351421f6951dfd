import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from sonokine.core.parallel import MAX_PENDING_CALLS, DeferredCall, iterate_parallel, parallel_map, use_executor

TIMEOUT_S = 10


@pytest.fixture
def executor():
    with ThreadPoolExecutor(1) as executor:
        yield executor


def test_started_call_runs_once_on_another_thread(executor):
    thread_ids = []
    call = DeferredCall(lambda: thread_ids.append(threading.get_ident()) or "result")
    with use_executor(executor):
        call.start_call()
        call.start_call()
    executor.shutdown()
    assert call.get_result() == "result"
    [thread_id] = thread_ids
    assert thread_id != threading.get_ident()


def test_call_that_was_not_started_runs_on_the_calling_thread(executor):
    with use_executor(executor):
        assert DeferredCall(threading.get_ident).get_result() == threading.get_ident()


def test_exception_of_a_started_call_reaches_the_caller(executor):
    call = DeferredCall(lambda: int("text"))
    with use_executor(executor):
        call.start_call()
    with pytest.raises(ValueError, match="text"):
        call.get_result()


def test_no_other_thread_runs_without_an_executor():
    call = DeferredCall(threading.get_ident)
    with use_executor(None):
        call.start_call()
        thread_ids = parallel_map(lambda _: threading.get_ident(), range(3))
    assert {call.get_result(), *thread_ids} == {threading.get_ident()}


def test_caller_and_executor_run_calls_at_the_same_time(executor):
    barrier = threading.Barrier(2, timeout=TIMEOUT_S)
    with use_executor(executor):
        assert sorted(parallel_map(lambda _: barrier.wait(), range(2))) == [0, 1]


def test_caller_runs_every_call_while_the_executor_is_busy(executor):
    release = threading.Event()
    executor.submit(release.wait, TIMEOUT_S)
    with use_executor(executor):
        results = parallel_map(lambda base, exponent: (base**exponent, threading.get_ident()), range(3), (2, 2, 3))
    release.set()
    assert results == [(power, threading.get_ident()) for power in (0, 1, 8)]


def test_error_of_the_first_failing_item_is_raised_even_if_it_ends_last(executor):
    has_second_failed = threading.Event()

    def raise_error(index):
        if index == 0:
            has_second_failed.wait(TIMEOUT_S)
        has_second_failed.set()
        raise ValueError(f"item {index}")

    with use_executor(executor), pytest.raises(ValueError, match="item 0"):
        parallel_map(raise_error, range(2))


def test_iteration_keeps_the_order_and_reads_only_a_few_items_ahead(executor):
    items = iter(range(100))
    with use_executor(executor):
        results = iterate_parallel(str, items)
        assert [next(results), next(results)] == ["0", "1"]
    assert next(items) <= 2 + MAX_PENDING_CALLS
