"""What can be saved of a statement that fails here, for want of a file, a library or a deleted cell."""

import ast
import copy


def salvaged(node: ast.stmt) -> list[ast.stmt]:
    """Statements to try in its place, each by itself."""
    match node:
        case ast.Assign([ast.Tuple(targets) | ast.List(targets)], ast.Tuple(values) | ast.List(values)):
            return _halves(node, targets, values)
        case ast.If():
            return [_forgiving(copy.deepcopy(node))]
        case ast.AnnAssign(target, value=ast.expr() as value):
            return [ast.copy_location(ast.Assign([target], value), node)]
        case ast.FunctionDef() if node.returns or any(argument.annotation for argument in _arguments(node)):
            bare = copy.copy(node)
            bare.returns, bare.args = None, copy.deepcopy(node.args)
            for argument in _arguments(bare):
                argument.annotation = None
            return [bare]
    return []


def _arguments(function: ast.FunctionDef) -> list[ast.arg]:
    return [node for node in ast.walk(function.args) if isinstance(node, ast.arg)]


def _halves(node: ast.stmt, targets: list[ast.expr], values: list[ast.expr]) -> list[ast.stmt]:
    """`a, b = 1, load()` as two assignments, unless it is a swap."""
    stored = {getattr(target, "id", None) for target in targets}
    read = {name.id for value in values for name in ast.walk(value) if isinstance(name, ast.Name)}
    if len(targets) != len(values) or None in stored or stored & read:
        return []
    if any(isinstance(value, ast.Starred) for value in values):
        return []
    return [ast.copy_location(ast.Assign([target], value), node) for target, value in zip(targets, values, strict=True)]


def _forgiving(node: ast.If) -> ast.stmt:
    """A call that fails, such as a change of folder, no longer takes the rest of its block along."""
    for block in (node.body, node.orelse):
        for position, inner in enumerate(block):
            if isinstance(inner, ast.If):
                _forgiving(inner)
            elif isinstance(inner, ast.Expr):
                handler = ast.ExceptHandler(ast.Name("Exception", ast.Load()), None, [ast.Pass()])
                block[position] = ast.fix_missing_locations(
                    ast.copy_location(ast.Try([inner], [handler], [], []), inner)
                )
    return node


def without_unused_imports(function: ast.FunctionDef) -> list[ast.stmt]:
    """The function's body. A library that it imports and never uses may well be missing here."""
    imports = [node for node in function.body if isinstance(node, ast.Import | ast.ImportFrom)]
    if not imports:
        return function.body
    used = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
    unused = [node for node in imports if used.isdisjoint((a.asname or a.name).partition(".")[0] for a in node.names)]
    return [ast.copy_location(ast.Pass(), node) if node in unused else node for node in function.body]
