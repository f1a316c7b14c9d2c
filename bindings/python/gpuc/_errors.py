class Error(Exception):
    """The base of gpuc's own exceptions. Wrong arguments raise `ValueError` or `TypeError` instead."""


class CompileError(Error):
    """The text is malformed, past a limit, or uses what is not supported. As a string, it shows the line at fault.

    `line` and `column` count from 1, and are `None` where no one place is at fault.
    """

    def __init__(self, shown: str, message: str, line: int | None, column: int | None) -> None:
        super().__init__(shown, message, line, column)
        self.message, self.line, self.column = message, line, column

    def __str__(self) -> str:
        return str(self.args[0]).removeprefix("error: ")


class Fault(Error):
    """A kernel did in the emulator what would fail on a device, always or now and then."""


class InternalError(Error):
    """A bug in gpuc."""


class KernelWarning(UserWarning):
    """A kernel does what is legal, and nearly always a mistake."""
