import linecache
import re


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
    """A kernel did in the emulator what would fail on a device, always or now and then.

    `kind` is the fault's name, such as "race" or "access out of bounds". `file` and `line` are its place in the
    kernel's source, or `None` if the object does not say. As a string, it shows that line if the file is at hand.
    `printed` is as in `Cost`, and has the message of an `assert`.
    """

    def __init__(self, shown: str, kind: str, source: str | None, printed: tuple[str, str]) -> None:
        super().__init__(shown, kind, source, printed)
        self.printed = printed
        place = re.fullmatch(r"(.*?):(\d+)(?::\d+)?", source or "")
        self.kind, self.file, self.line = kind, place and place[1], place and int(place[2])

    def __str__(self) -> str:
        shown, _, source, _ = self.args
        text = linecache.getline(self.file, self.line).strip() if self.file and self.line else ""
        return str(shown.replace(f"  at {source}\n", f"  at {source}\n    {text}\n") if text else shown)


class InternalError(Error):
    """A bug in gpuc."""


class KernelWarning(UserWarning):
    """A kernel does what is legal, and nearly always a mistake."""


# So that a traceback shows the name by which to catch them.
for _public in Error, CompileError, Fault, InternalError, KernelWarning:
    _public.__module__ = "gpuc"
