"""Continuous evaluation of AI agents on Amazon Bedrock AgentCore, as AWS CDK constructs."""

from .config import OnlineEvaluationConfig
from .errors import ConfigurationError
from .evaluators.base import Better, Evaluator, Level
from .evaluators.catalog import Builtin, ManagedEvaluator, ThirdParty
from .evaluators.custom import CustomEvaluator
from .evaluators.existing import ExistingEvaluator
from .evaluators.judges import BedrockJudge, MantleJudge
from .evaluators.kinds import CodeEvaluator, DerivedEvaluator, LlmEvaluator
from .evaluators.scales import Dimension, Scale
from .files.evaluators import load_evaluator
from .files.project import AgentCoreProject
from .filters import Filter, Operator
from .patterns.dashboard import EvaluationDashboard
from .patterns.fleet import FleetEvaluation
from .patterns.stack import OnlineEvaluationStack
from .patterns.transaction_search import TransactionSearch
from .results import Results
from .role import ExecutionRole
from .sources import Source

__all__ = [
    "AgentCoreProject",
    "BedrockJudge",
    "Better",
    "Builtin",
    "CodeEvaluator",
    "ConfigurationError",
    "CustomEvaluator",
    "DerivedEvaluator",
    "Dimension",
    "EvaluationDashboard",
    "Evaluator",
    "ExecutionRole",
    "ExistingEvaluator",
    "Filter",
    "FleetEvaluation",
    "Level",
    "LlmEvaluator",
    "ManagedEvaluator",
    "MantleJudge",
    "OnlineEvaluationConfig",
    "OnlineEvaluationStack",
    "Operator",
    "Results",
    "Scale",
    "Source",
    "ThirdParty",
    "TransactionSearch",
    "load_evaluator",
]
