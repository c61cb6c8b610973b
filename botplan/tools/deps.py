"""The mark on a tool's parameter that the application fills, and the model never sees."""

import typing
from typing import Annotated, Any, TypeVar

_T = TypeVar("_T")


class _FromTheRun:
    pass


Deps = Annotated[_T, _FromTheRun]


def is_deps(annotation: Any) -> bool:
    """At any depth, as in `Deps[User] | None`: a mark that was missed would let the model write the value."""
    pending, seen = [annotation], {}
    while pending:
        part = pending.pop()
        if part is _FromTheRun:
            return True
        if id(part) not in seen:
            seen[id(part)] = part
            pending += typing.get_args(part)
            if type(part).__name__ == "TypeAliasType":  # of `type Name = ...`, or of typing_extensions
                pending.append(part.__value__)
    return False
