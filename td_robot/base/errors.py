"""The failures that users are told about in one message, without a traceback."""


class InputError(ValueError):
    """A file or setting is wrong. The message names it and the fix; commands exit with 2."""


class RunError(RuntimeError):
    """A run could not go on. The message says why; commands exit with 1."""
