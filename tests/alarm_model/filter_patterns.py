"""Metric filter patterns, by the syntax in the CloudWatch Logs user guide.

It knows quoted terms, and JSON comparisons with ``=``. Anything else is a syntax error.
"""

import re

_STRING = r'"(?:[^"\\]|\\["\\])*"'
_SELECTOR = r"\$(?:\.[A-Za-z0-9_-]+|\.\['[^']+'\])+"
_TOKEN = re.compile(rf"\s*({_STRING}|{_SELECTOR}|%[^%]*%|-?\d+(?:\.\d+)?|&&|\|\||[()=])")
# No parentheses and no multi-byte characters; other symbols only as \xhh.
_REGEX = re.compile(r"(?:[A-Za-z0-9:_#=@/;,\-^$?\[\]{}|*+.]|\\x[0-9A-Fa-f]{2}|\\[dDsSwW.])+")


def compile_pattern(pattern):
    """A function of an event's text and of its JSON, which is None if the text is not JSON."""
    if len(pattern) > 1024:
        raise SyntaxError("a pattern has 1,024 characters at most")
    if not pattern.startswith("{"):
        terms = [_unquote(token) for token in _tokens(pattern)]
        return lambda text, _: all(term in text for term in terms)
    if not pattern.endswith("}"):
        raise SyntaxError(pattern)
    tokens = _tokens(pattern[1:-1])
    if sum(token.startswith("%") for token in tokens) > 2:
        raise SyntaxError("a pattern has two regular expressions at most")
    test = _either(tokens)
    if tokens:
        raise SyntaxError(f"unexpected {tokens[0]}")
    return lambda _, event: event is not None and test(event)


def compile_selector(selector):
    if not re.fullmatch(_SELECTOR, selector):
        raise SyntaxError(selector)
    path = [
        dotted or plain for dotted, plain in re.findall(r"\.\['([^']+)'\]|\.([\w-]+)", selector)
    ]

    def select(value):
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    return select


def _tokens(text):
    if _TOKEN.sub("", text).strip():
        raise SyntaxError(text)
    return _TOKEN.findall(text)


def _unquote(token):
    if not re.fullmatch(_STRING, token):
        raise SyntaxError(token)
    return re.sub(r"\\(.)", r"\1", token[1:-1])


def _either(tokens):
    left = _both(tokens)
    if tokens[:1] != ["||"]:
        return left
    del tokens[0]
    right = _either(tokens)
    return lambda event: left(event) or right(event)


def _both(tokens):
    left = _comparison(tokens)
    if tokens[:1] != ["&&"]:
        return left
    del tokens[0]
    right = _both(tokens)
    return lambda event: left(event) and right(event)


def _comparison(tokens):
    if tokens[0] == "(":
        del tokens[0]
        test = _either(tokens)
        if not tokens or tokens.pop(0) != ")":
            raise SyntaxError("unclosed parenthesis")
        return test
    select, operator, value = compile_selector(tokens.pop(0)), tokens.pop(0), tokens.pop(0)
    if operator != "=":
        raise SyntaxError(operator)
    if value[0] == "%":
        if not _REGEX.fullmatch(value[1:-1]):
            raise SyntaxError(value)
        matches = re.compile(value[1:-1]).search
    elif value[0] == '"':
        wildcard = ".*".join(map(re.escape, _unquote(value).split("*")))
        matches = re.compile(wildcard, re.DOTALL).fullmatch
    else:
        number = float(value)
        return lambda event: select(event) == number
    return lambda event: isinstance(found := select(event), str) and bool(matches(found))
