"""The library's side of each benchmark."""

import json
import tempfile
from pathlib import Path

import constructs_lib as lib

from .inputs import MODEL, PROMPT, RATINGS

SCALE, JUDGE = lib.Scale.numerical(RATINGS), lib.BedrockJudge(MODEL)


def source(n):
    return lib.Source.from_runtime_id(f"agent{n}-AbC123dEf4")


def judge(stack, n):
    return lib.LlmEvaluator(
        stack,
        f"Tone{n}",
        level=lib.Level.TRACE,
        instructions=PROMPT.format(n=n),
        scale=SCALE,
        judge=JUDGE,
    )


def evaluation(stack, n):
    evaluators = [lib.Builtin.HELPFULNESS, judge(stack, n)]
    return lib.OnlineEvaluationConfig(stack, f"Quality{n}", source=source(n), evaluators=evaluators)


def dashboard(stack, configs):
    lib.EvaluationDashboard(stack, "Dashboard", configs=configs)


def fleet(stacks, size):
    tone = judge(stacks[0], 0)
    lib.FleetEvaluation(
        stacks[0],
        "Fleet",
        agents={f"Agent{n}": source(n) for n in range(size)},
        evaluators=[lib.Builtin.HELPFULNESS, tone],
        sampling={tone: 2},
        spread_over=stacks,
    )


def files(stack, size):
    """One evaluator file, or else an agentcore.json with ``size`` evaluators."""
    ratings = [{"value": v, "label": label, "definition": d} for v, label, d in RATINGS]
    judges = [
        {"model": MODEL, "instructions": PROMPT.format(n=n), "ratingScale": {"numerical": ratings}}
        for n in range(size)
    ]
    entries = [
        {"name": f"Tone{n}", "level": "TRACE", "config": {"llmAsAJudge": each}}
        for n, each in enumerate(judges)
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input.json")
        if size == 1:
            path.write_text(json.dumps(entries[0]["config"]))
            lib.load_evaluator(stack, "Tone", path, level=lib.Level.TRACE)
        else:
            path.write_text(json.dumps({"name": "Shop", "evaluators": entries}))
            lib.AgentCoreProject(stack, "Project", path=path)
