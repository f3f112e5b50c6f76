"""Metric math for one timestamp, by the CloudWatch user guide. None is a missing value."""

import ast
import operator
import re

_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda left, right: left / right if right else None,  # dropped
    ast.Eq: operator.eq,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
}


def compile_expression(expression, ids):
    """A function of the metrics' values, in the order of ``ids``."""
    if not all(re.fullmatch("[a-z][a-zA-Z0-9_]*", id) for id in ids):
        raise SyntaxError(f"ids start with a lower-case letter: {ids}")
    return _compile(ast.parse(expression.replace("||", "or"), mode="eval").body, ids)


def _compile(node, ids):
    match node:
        case ast.Constant(value=value):
            return lambda _: value
        case ast.Name(id=id):
            return operator.itemgetter(ids.index(id))
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
            first, second, apply = _compile(left, ids), _compile(right, ids), _OPERATORS[type(op)]
            # Where one series has a value and the other has none, the other counts as 0.
            return lambda values: apply(first(values) or 0, second(values) or 0)
        case ast.BoolOp(ast.Or(), [left, right]):
            first, second = _compile(left, ids), _compile(right, ids)
            return lambda values: first(values) or second(values)
        case ast.Call(ast.Name("IF"), [condition, then, *otherwise]):
            test, value = _compile(condition, ids), _compile(then, ids)
            other = _compile(otherwise[0] if otherwise else ast.Constant(None), ids)
            return lambda values: (value(values) or 0) if test(values) else other(values)
    raise SyntaxError(ast.unparse(node))
