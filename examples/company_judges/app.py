"""A team's app that uses the shared judges."""

from aws_cdk import App
from company_judges import brand_voice, no_promises

from constructs_lib import Builtin, OnlineEvaluationStack, Source

app = App()
stack = OnlineEvaluationStack(
    app,
    "TravelEvaluation",
    agents={
        "Booking": Source.from_runtime_id("booking-AbC123dEf4"),
        "Refunds": Source.from_runtime_id("refunds-GhI567jKl8"),
    },
    evaluators=[Builtin.GOAL_SUCCESS_RATE],
)
stack.add_evaluator(brand_voice(stack), sampling_percentage=2)
stack.add_evaluator(no_promises(stack))
app.synth()
