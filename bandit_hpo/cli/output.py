"""The folder that a command's `--out` names: checked before the work, and written in one go after it."""

import tempfile
from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from pathlib import Path
from types import ModuleType

from bandit_hpo.cli.options import WRITING, check_apart, optional_report
from bandit_hpo.cli.terminal import errors_as_options
from bandit_hpo.folders import ResultFolder

REPORT = "report.html"


class Output:
    def __init__(self, folder: ResultFolder, *, replace: bool, inputs: Iterable[Path | None]) -> None:
        self._folder, self._replace = folder, replace
        check_apart(folder.files, inputs)
        with errors_as_options(WRITING):
            folder.check(replace=replace)

    def save(self, contents: Mapping[str, str | bytes], draw: Callable[[ModuleType, Path], None]) -> None:
        """Write `contents`, and the page that `draw` puts at a path when given `bandit_hpo.report`."""
        with optional_report(), tempfile.TemporaryDirectory() as scratch:
            draw(import_module("bandit_hpo.report"), page := Path(scratch, REPORT))
            contents = {**contents, REPORT: page.read_bytes()}
        with errors_as_options(WRITING):
            self._folder.save(contents, replace=self._replace)
