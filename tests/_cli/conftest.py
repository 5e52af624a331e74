import json
import warnings
from collections import namedtuple

import pytest

from skviews._cli import main


class Outcome(namedtuple("Outcome", "status out err")):
    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def skviews(capsys, tmp_path, monkeypatch):
    """Give a function that runs a command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        with warnings.catch_warnings(action="default"):
            status = main([*line.split(), *map(str, more)])
        return Outcome(status, *capsys.readouterr())

    return run
