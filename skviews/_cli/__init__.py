"""The ``skviews`` command: arguments in, tables and figures out."""

import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from threadpoolctl import threadpool_limits

from skviews._cli.arguments import make_parser
from skviews._cli.messages import complain

#: As the shell reports them: 128 and the number of the signal.
INTERRUPTED, PIPE_CLOSED = 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    arguments = make_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Any name can be printed, and a closed pipe shows at once, not at exit.
        sys.stdout.reconfigure(
            encoding="utf-8", errors="surrogateescape", line_buffering=True
        )
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            # Imported this late so that --help and mistakes in usage answer at once.
            command = import_module(f"skviews._cli.{arguments.command}")
            jobs = arguments.jobs
            with threadpool_limits(jobs if jobs and jobs > 0 else None):
                return command.run(arguments)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python flushes once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except (ValueError, OSError, RuntimeError, ImportError, MemoryError) as error:
        complain(error)
        return 1
    except KeyboardInterrupt:
        complain("interrupted")
        return INTERRUPTED


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    complain(message, "warning")
