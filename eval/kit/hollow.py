"""Empties a Python module, leaving its public signatures and docstrings."""

import ast
from collections.abc import Iterator


def is_public(name: str) -> bool:
    return not name.startswith("_") or name == "__init__"


def names(*nodes: ast.AST) -> set[str]:
    return {part.id for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name)}


def default_names(body: list[ast.stmt]) -> set[str]:
    """The constants that signatures need for their default values."""
    return names(*(node.args for node in body if isinstance(node, ast.FunctionDef)))


def outline(body: list[ast.stmt], lines: list[str]) -> Iterator[str]:
    """Yields the text that stays of each statement of a module or a class."""
    for node in body:
        whole = "".join(lines[node.lineno - 1 : node.end_lineno])
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            if is_public(node.name) and (ast.get_docstring(node) or node.name == "__init__"):
                yield "\n" if node.col_offset else "\n\n"
                yield from definition(node, lines)
        elif isinstance(node, ast.Import | ast.ImportFrom) or whole.startswith("__all__"):
            yield whole
        elif isinstance(node, ast.Assign) and names(*node.targets) & default_names(body):
            yield "\n" + whole
        elif node is body[0] and isinstance(node, ast.Expr):
            yield whole


def definition(node: ast.FunctionDef | ast.ClassDef, lines: list[str]) -> Iterator[str]:
    first = min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
    opening = node.body[0]
    yield from lines[first - 1 : opening.lineno - 1]
    if isinstance(node, ast.ClassDef):
        yield from outline(node.body, lines)
        return
    if ast.get_docstring(node):
        yield from lines[opening.lineno - 1 : opening.end_lineno]
    yield " " * opening.col_offset + "raise NotImplementedError\n"


def hollow(source: str) -> str:
    return "".join(outline(ast.parse(source).body, source.splitlines(keepends=True)))
