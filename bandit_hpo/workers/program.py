"""A program that prints its loss, as an objective. No shell comes between."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from bandit_hpo.workers.process import kill_tree

# The look-ahead keeps "0,5" and "1.2.3" from being read as a shorter number.
_NUMBER = r"([-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf(?:inity)?))(?!\w|[.,]\d)"
_LONGEST_LINE, _SHOWN_ERROR = 2**16, 400


class Program:
    """Runs `command` with `{name}` replaced by each value, or else with `--name=value` added for each.

    The loss is the last line that is a number, or the last number that follows the word `metric`.
    With `each_epoch`, every one of them is a step of the learning curve.
    """

    def __init__(
        self,
        command: Sequence[str],
        names: Collection[str],
        *,
        metric: str = "loss",
        each_epoch: bool = False,
    ) -> None:
        self._command, self._metric, self._each_epoch = list(command), metric, each_epoch
        self._field = re.compile(rf"\{{({'|'.join(map(re.escape, names))})\}}")
        named = rf"""(?<![\w/-]){re.escape(metric)}["']?(?:\s*[:=]\s*|\s+){_NUMBER}"""
        self._loss = re.compile(rf"^\s*{_NUMBER}\s*$|{named}", re.IGNORECASE)
        self._placed = {name for argument in command for name in self._field.findall(argument)}
        if self._placed and (missing := [name for name in names if name not in self._placed]):
            raise ValueError(f"the command has no {{{missing[0]}}}; place every parameter, or none")
        if not self._field.search(command[0]) and not shutil.which(command[0]):
            raise ValueError(f"{command[0]!r} is not a program; give its words apart, as in: python train.py")

    def arguments(self, params: Mapping[str, Any]) -> list[str]:
        texts = {n: v if isinstance(v, str) else json.dumps(v, default=str) for n, v in params.items()}
        if not self._placed:
            return [*self._command, *(f"--{name}={text}" for name, text in texts.items())]
        arguments: list[str] = []
        for before, argument in zip(["", *self._command], self._command, strict=False):
            if all(name in texts for name in self._field.findall(argument)):
                arguments.append(self._field.sub(lambda field: texts[field[1]], argument))
            elif not argument.startswith("-") and re.fullmatch(r"--?\w[\w.-]*", before):
                arguments.pop()  # The flag of a parameter that this trial does not have.
        return arguments

    def __call__(self, params: Mapping[str, Any]) -> float | Iterator[float]:
        losses = self._losses(self.arguments(params))
        return losses if self._each_epoch else deque(losses, maxlen=1)[0]

    def _losses(self, arguments: list[str]) -> Iterator[float]:
        with (
            tempfile.TemporaryFile() as errors,
            subprocess.Popen(
                arguments,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                errors="replace",
                env=os.environ | {"PYTHONUNBUFFERED": "1"},
            ) as process,
        ):
            assert process.stdout is not None
            found, last = False, ""
            try:
                while line := process.stdout.readline(_LONGEST_LINE):
                    last = line.strip() or last
                    if matches := self._loss.findall(line):
                        found = True
                        yield float("".join(matches[-1]))
                process.wait()
            finally:
                if process.poll() is None:
                    kill_tree(process.pid)
            if process.returncode:
                errors.seek(max(errors.seek(0, os.SEEK_END) - _SHOWN_ERROR, 0))
                ending = errors.read().decode(errors="replace").strip().rpartition("\n")[2] or last
                raise ChildProcessError(f"the program exited with {process.returncode}: {ending}")
        if not found:
            raise ValueError(
                f"the program printed no number and no '{self._metric}: …'; it ended with {last!r:.200}"
            )
