"""The parts of AWS's documented syntax that dashboards and queries may use."""

import re

import jsonschema

_NAME = r"@?[A-Za-z][A-Za-z0-9]*"
_FIELD = rf"{_NAME}(?:\.(?:{_NAME}|`[^`]+`))*"
_VALUE = rf"(?:\w+\((?:{_FIELD}|\*)\)|{_FIELD})(?: as {_NAME})?"
_TEST = rf'(?:ispresent\({_NAME}\)|{_NAME} = "[^"\\]*"|{_NAME} like /(?:[^/\\|]|\\/)+/)'
_CONDITION = rf"(?:not )?\(?{_TEST}\)?"
_ORDER = rf"{_NAME}(?: asc| desc)?"
_COMMAND = re.compile(
    rf"SOURCE '[\w./#-]+'|(?:fields|display) {_VALUE}(?:, {_VALUE})*"
    rf"|filter {_CONDITION}(?: (?:and|or) {_CONDITION})*"
    rf"|stats {_VALUE}(?:, {_VALUE})* by {_NAME}(?:, {_NAME})*"
    rf"|sort {_ORDER}(?:, {_ORDER})*|limit \d+"
)


def check_query(query):
    commands = [command.strip() for command in query.split("|")]
    assert len("|".join(c for c in commands if not c.startswith("SOURCE"))) <= 10_000
    assert sum(command.startswith("SOURCE") for command in commands) <= 50
    defined = {"jsonParse", "ispresent", "count", "latest", *re.findall(r" as (\w+)", query)}
    keywords = {"and", "or", "not", "like", "as", "by", "asc", "desc"}
    for command in commands:
        assert _COMMAND.fullmatch(command), command
        assert command.count("(") == command.count(")"), command
        bare = re.sub(r"""'[^']*'|"[^"]*"|/\^.*?[$-]/|\.`[^`]*`|[.@]\w+""", "", command)
        assert set(re.findall(r"[A-Za-z]\w*", bare)[1:]) <= defined | keywords, command


_WORD = r'(?:\w+|"[^"\\()\']+")'
_TERMS = rf"{_WORD}={_WORD}(?: {_WORD}={_WORD})*"
_SEARCH = (
    rf"SEARCH\('\{{{_WORD}(?:,{_WORD})*\}} ({_TERMS})((?: NOT \({_TERMS}\))*)',"
    r" '(?:Average|Sum)', \d+\)"
)


def search_finds(expression, properties):
    """Whether a SEARCH finds the metric with this MetricName and these dimensions."""
    assert len(expression) <= 1024
    found = re.fullmatch(_SEARCH, expression) or re.fullmatch(rf"SUM\({_SEARCH}\)", expression)
    assert found, expression

    def all_match(terms):
        pairs = re.findall(f"({_WORD})=({_WORD})", terms)
        return all(_matches(term, properties.get(key.strip('"'), "")) for key, term in pairs)

    return all_match(found[1]) and not any(map(all_match, re.findall(r"\((.*?)\)", found[2])))


def _matches(term, value):
    if term.startswith('"'):
        return term.strip('"') == value
    return f" {' '.join(_tokens(term))} " in f" {' '.join(_tokens(value))} "


def _tokens(text):
    return [token.lower() for token in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", text)]


def _object(required, **properties):
    return {
        "type": "object",
        "required": required.split(),
        "properties": properties,
        "additionalProperties": False,
    }


def _array(items, least=1, most=500):
    return {"type": "array", "items": items, "minItems": least, "maxItems": most}


_TEXT, _NUMBER = {"type": "string"}, {"type": "number"}
_PROPERTIES = {
    "metric": _object(
        "metrics region",
        title=_TEXT,
        region=_TEXT,
        period={"type": "integer", "multipleOf": 60},
        stat={"enum": ["Sum", "Average"]},
        metrics=_array(
            _array({"anyOf": [_TEXT, _object("", expression=_TEXT, label=_TEXT)]}), most=100
        ),
        yAxis=_object("left", left=_object("", min=_NUMBER, max=_NUMBER)),
        annotations=_object("", horizontal=_array(_object("value", value=_NUMBER, label=_TEXT))),
    ),
    "log": _object(
        "query region", title=_TEXT, region=_TEXT, query=_TEXT, view={"enum": ["table", "pie"]}
    ),
    "alarm": _object(
        "alarms",
        title=_TEXT,
        alarms=_array({"pattern": "^arn:aws[a-z-]*:cloudwatch:.*:alarm:"}, most=100),
        sortBy={"enum": ["default", "stateUpdatedTimestamp", "timestamp"]},
        states=_array({"enum": ["ALARM", "INSUFFICIENT_DATA", "OK"]}),
    ),
    "text": _object("markdown", markdown=_TEXT),
}


def check_dashboard(body):
    assert body.keys() <= {"widgets", "start"} and len(body["widgets"]) <= 500
    taken, metrics = set(), 0
    for widget in body["widgets"]:
        assert widget.keys() == {"type", "x", "y", "width", "height", "properties"}
        properties = widget["properties"]
        jsonschema.validate(properties, _PROPERTIES[widget["type"]])
        x, y = widget["x"], widget["y"]
        cells = {(x + i, y + j) for i in range(widget["width"]) for j in range(widget["height"])}
        assert x + widget["width"] <= 24 and not cells & taken
        taken |= cells
        if "query" in properties:
            check_query(properties["query"])
        for *_, options in properties.get("metrics", []):
            metrics += 1
            if "expression" in options:
                search_finds(options["expression"], {})
    assert metrics <= 2500
