"""Lets Ctrl-C end the wait for a call of the library that cannot be stopped."""
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

_Result = TypeVar("_Result")


def call_interruptibly(function: Callable[[], _Result]) -> _Result:
    """Call it on another thread, where an interrupted call runs to its end."""
    # Only the main thread gets signals, and at exit it can start no other.
    main = threading.main_thread()
    if threading.current_thread() is not main or not main.is_alive():
        return function()
    future: Future[_Result] = Future()

    def call() -> None:
        try:
            future.set_result(function())
        except Exception as error:
            future.set_exception(error)

    thread = threading.Thread(target=call, daemon=True)
    thread.start()
    # The signal may be delivered to one of a driver's threads, which wakes nobody.
    while thread.is_alive():
        thread.join(0.05)
    return future.result()
