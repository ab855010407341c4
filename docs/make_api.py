"""Print api.md from the public names' signatures and docstrings. `make docs` runs it."""

import functools
import importlib
import inspect
import re
from collections.abc import Iterator
from typing import Any

PARTS = "tuner attribution search surrogate testing bandits shapley data forecast"
PARTS += " dsm dsm.heaters dsm.tariffs report"


def signature(name: str, thing: Any) -> str:
    """Without annotations, which the source has and an editor shows."""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(thing).parameters.values()
        if parameter.name != "self"
    ]
    text = str(inspect.Signature(parameters))
    return name + re.sub(
        r"<class '(?:[\w.]+\.)?(\w+)'>|<(?:<\w+>|[^>])*>|Ellipsis", lambda found: found[1] or "...", text
    )


def prose(thing: Any) -> str:
    text = inspect.cleandoc(thing.__doc__ or "")
    if text.startswith(f"{getattr(thing, '__name__', '')}("):  # A dataclass with no docstring.
        return ""
    return re.sub(r"^    ([\w, ]+):", r"- `\1`:", text.replace(":\n    ", ":\n\n    "), flags=re.MULTILINE)


def members(cls: type) -> Iterator[str]:
    ours = [base for base in reversed(cls.__mro__) if base.__module__.startswith("bandit_hpo")]
    for name, member in {name: member for base in ours for name, member in vars(base).items()}.items():
        is_property = isinstance(member, property | functools.cached_property)
        if not name.startswith("_") and (is_property or inspect.isroutine(member)):
            summary = " ".join(prose(getattr(cls, name)).partition("\n\n")[0].split())
            shown = name if is_property else signature(name, getattr(cls, name))
            yield f"- `.{shown}`{': ' if summary else ''}{summary}"


def page() -> str:
    blocks, seen = (
        ["# API reference", "Generated from the source by `make docs`. Each name is listed once."],
        set(),
    )
    for path in ["bandit_hpo", *(f"bandit_hpo.{part}" for part in PARTS.split())]:
        module = importlib.import_module(path)
        blocks += [f"## `{path}`", prose(module)]
        for name in module.__all__:
            thing = getattr(module, name)
            if (inspect.isclass(thing) or inspect.isfunction(thing)) and thing not in seen:
                seen.add(thing)
                is_class = inspect.isclass(thing)
                plain = is_class and (issubclass(thing, Exception) or getattr(thing, "_is_protocol", False))
                blocks += [f"### `{name}`", "" if plain else f"`{signature(name, thing)}`", prose(thing)]
                blocks.append("\n".join(members(thing)) if is_class else "")
    return "\n\n".join(filter(None, blocks)) + "\n"


if __name__ == "__main__":
    print(page(), end="")
