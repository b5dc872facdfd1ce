"""Write docs/api.md from the docstrings of the public names: `python -m scripts.api_reference`."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

PAGE = Path(__file__).parents[1] / "docs" / "api.md"
MODULES = (
    "facegrid",
    "facegrid.evaluation",
    "facegrid.report",
    "facegrid.estimators",
    "orchestrator",
)
_HEADING = """# API reference

This page is made from the docstrings by `python -m scripts.api_reference`. [Python](python.md) has examples.
"""
_LONGEST_SIGNATURE = 110  # characters on one line


def reference() -> str:
    """Return the whole page as Markdown."""
    sections, seen = [_HEADING], set()
    for module in map(import_module, MODULES):
        sections.append(f"## {module.__name__}\n")
        for name in sorted(_public_names(module), key=str.lower):
            value = getattr(module, name)
            if value not in seen:
                seen.add(value)
                sections += _entry(f"{module.__name__}.{name}", value)
    return "\n".join(sections)


def _public_names(module: Any) -> list[str]:
    """Those that a package lists, or the classes that a plain module defines."""
    classes = inspect.getmembers(module, inspect.isclass)
    return getattr(module, "__all__", [name for name, cls in classes if cls.__module__ == module.__name__])


def _entry(name: str, value: Any) -> Iterator[str]:
    yield f"### {name}\n"
    if inspect.isfunction(value):
        yield _signature(value)
    elif "__init__" in vars(value) and "def __init__" in inspect.getsource(value):
        yield _signature(value.__init__, value.__name__)
    yield _markdown(value)
    for member_name, member in vars(value).items() if inspect.isclass(value) else ():
        function = _function_of(member)
        # pydantic adds model_post_init to a class that has private attributes
        if function and function.__doc__ and not member_name.startswith(("_", "model_post_init")):
            yield f"#### {value.__name__}.{member_name}\n"
            if not isinstance(member, property | cached_property):
                yield _signature(function)
            yield _markdown(function)


def _function_of(member: Any) -> Any:
    for attribute in ("fget", "func", "__func__"):
        member = getattr(member, attribute, member)
    return member if inspect.isfunction(member) else None


def _signature(function: Any, name: str | None = None) -> str:
    """As the source has it, so that the names of types are the short ones."""
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    arguments = re.sub(r"^(self|cls)(, |$)", "", ast.unparse(definition.args)).replace("'", '"')
    result = "" if name or definition.returns is None else f" -> {ast.unparse(definition.returns)}".replace("'", "")
    if len(arguments) > _LONGEST_SIGNATURE:
        arguments = "\n    " + re.sub(r", (?=\*|\w+:)", ",\n    ", arguments) + ",\n"
    return f"```\n{name or definition.name}({arguments}){result}\n```\n"


def _markdown(value: Any) -> str:
    """A Google-style docstring, with each section's entries as a list."""
    text = re.sub(r"\n {8,}", " ", inspect.getdoc(value) or "")
    text = re.sub(r"^    ([\w, *]+): ", r"- `\1`: ", text, flags=re.MULTILINE)
    text = re.sub(r"^(Args|Attributes|Returns|Yields|Raises):$", r"**\1**\n", text, flags=re.MULTILINE)
    return re.sub(r"^ +", "", text, flags=re.MULTILINE) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
