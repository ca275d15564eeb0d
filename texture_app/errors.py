"""The exceptions that callers are meant to catch."""


class UserError(Exception):
    """A fault that the user can mend. The message is one line: the cause, then the remedy."""


class Cancelled(Exception):
    """The work was stopped through its `Progress`."""
