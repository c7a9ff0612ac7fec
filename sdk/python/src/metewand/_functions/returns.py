"""The names of the fields that a function gives, read from its source so that it need not run."""

import ast
from collections.abc import Callable, Iterator
from types import FunctionType

from .._domain import Any
from .._parse import read_bytes

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def returned_names(call: Callable[..., Any]) -> list[str] | None:
    """None unless all that it returns or yields is a dict whose keys are spelt out."""
    if type(call) is not FunctionType:
        return None
    code = call.__code__
    try:
        tree = ast.parse(read_bytes(code.co_filename))
    except (OSError, SyntaxError, ValueError):
        # Generated code has no source of its own.
        return None
    for node in ast.walk(tree):
        if (
            isinstance(node, _DEFINITIONS)
            and node.name == code.co_name
            and [*node.decorator_list, node][0].lineno == code.co_firstlineno
        ):
            names = {key for value in _given(node) for key in _keys(_resolved(value, node))}
            is_known = any(_given(node)) and None not in names
            return sorted(map(str, names)) if is_known else None
    return None


def _given(node: ast.AST) -> Iterator[ast.AST]:
    """The expressions that the function at `node` returns or yields."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Return | ast.Yield) and child.value:
            yield child.value
        elif isinstance(child, ast.YieldFrom):
            yield child
        elif not isinstance(child, (*_DEFINITIONS, ast.Lambda)):
            yield from _given(child)


def _resolved(value: ast.AST, function: ast.AST) -> ast.AST:
    """For a variable that the function only assigns once and returns, what it is assigned."""
    if isinstance(value, ast.Name):
        nodes = list(ast.walk(function))
        uses = [node for node in nodes if isinstance(node, ast.Name) and node.id == value.id]
        for node in nodes:
            if isinstance(node, ast.Assign) and [*node.targets, value] == uses:
                return node.value
    return value


def _keys(value: ast.AST) -> list[object]:
    """None stands for keys that are only known at run time."""
    match value:
        case ast.Dict(keys=keys):
            return [key.value if isinstance(key, ast.Constant) else None for key in keys]
        case ast.Call(func=ast.Name(id="dict"), args=[], keywords=keywords):
            return [keyword.arg for keyword in keywords]
    return [None]
