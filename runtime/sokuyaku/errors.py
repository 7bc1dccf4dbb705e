"""Every error that a user can cause."""

from collections.abc import Iterator
from contextlib import contextmanager


class SokuyakuError(Exception):
    """The base of every error that a caller can cause. Its message is one line that names the cause."""


class BundleError(SokuyakuError):
    """A bundle is missing, damaged or of a newer format."""


class LanguageError(SokuyakuError):
    """The model does not translate the languages asked for."""


class OptionError(SokuyakuError, ValueError):
    """An argument is out of range or of the wrong type."""


class DeviceError(SokuyakuError):
    """CUDA was asked for, and cannot be used."""


class CancelledError(SokuyakuError):
    """The call's `cancel` event was set."""

    def __init__(self, message: str = "The translation was cancelled.") -> None:
        super().__init__(message)


class InputError(SokuyakuError):
    """A text or a text file cannot be read."""


class UnsupportedError(InputError):
    """A file is not in one of the formats."""


class UnknownWordError(SokuyakuError, LookupError):
    """A word has no vector."""


class OutputError(SokuyakuError):
    """A result cannot be written where it was asked for."""


class ConflictError(OutputError):
    """An output holds someone's work that a new translation could not keep."""


class CheckpointError(SokuyakuError):
    """A checkpoint cannot be found, read or converted."""


class TrainingError(SokuyakuError):
    """A recipe is wrong, or a run cannot start or go on."""


class MissingExtraError(SokuyakuError):
    """The job needs a package that the plain install leaves out."""


@contextmanager
def needing_extra(job: str, extra: str) -> Iterator[None]:
    """Turn a failed import into a line that says what to install."""
    try:
        yield
    except ModuleNotFoundError as cause:
        raise MissingExtraError(
            f'{job} needs {str(cause.name).partition(".")[0]}, which is not installed; run pip install ".[{extra}]" in '
            f'a clone of sokuyaku, or pip install "sokuyaku[{extra}] @ git+URL" with its repository\'s URL.'
        ) from cause
