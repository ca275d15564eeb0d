"""The exceptions that callers are meant to catch."""

import re


class UserError(Exception):
    """A fault that the user can mend. The message is one line: the cause, then the remedy."""


class WrongType(UserError, TypeError):
    """A program passed an argument of a type that is not taken."""

    def __init__(self, wanted: str, given: object, detail: str = "") -> None:
        kind = type(given).__name__ + (f" ({detail})" if detail else "")
        super().__init__(f"Expected {wanted}, but got the type {kind}.")


class Cancelled(Exception):
    """The work was stopped through its `Progress`."""


def is_out_of_memory(error: Exception) -> bool:
    """The runtimes say so only in their text, and under a cap their libraries fail to load."""
    words = (
        "allocate memory|(out of|not enough) memory|bad_alloc|Failed to allocate|can't alloc|"
        "failed to map segment|cannot map zero-fill|can't start new thread|paging file is too small"
    )
    return isinstance(error, MemoryError) or bool(re.search(words, str(error)))
