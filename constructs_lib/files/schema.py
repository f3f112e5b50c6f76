"""The shapes of the files. Values are checked later, by the constructs that they become.

pydantic is slow to import, so this module is loaded only when a file is.
"""

from __future__ import annotations

import difflib
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

LevelName = Literal["SESSION", "TRACE", "TOOL_CALL"]


class Shape(BaseModel):
    model_config = ConfigDict(
        extra="forbid", strict=True, alias_generator=to_camel, defer_build=True
    )


class OneOf(Shape):
    @model_validator(mode="after")
    def _exactly_one(self) -> OneOf:
        if sum(value is not None for _, value in self) != 1:
            raise ValueError(f"give exactly one of {', '.join(to_camel(n) for n, _ in self)}")
        return self


class Category(Shape):
    label: str
    definition: str


class Rating(Category):
    value: float


class FlatScale(OneOf):
    numerical: list[Rating] | None = None
    categorical: list[Category] | None = None


class Dimension(Shape):
    dimension_name: str
    dimension_instruction: str
    dimension_rating_scale: FlatScale


class Scale(FlatScale):
    multi_dimensional: list[Dimension] | None = None


class Inference(Shape):
    max_tokens: float | None = None
    temperature: float | None = None
    top_p: float | None = None
    stop_sequences: list[str] | None = None


class BedrockModel(Shape):
    model_id: str
    inference_config: Inference | None = None
    additional_model_request_fields: dict[str, Any] | None = None


class Reasoning(Shape):
    effort: str | None = None


class MantleModel(Shape):
    model_id: str
    max_output_tokens: float | None = None
    temperature: float | None = None
    top_p: float | None = None
    reasoning: Reasoning | None = None


class Model(OneOf):
    bedrock_evaluator_model_config: BedrockModel | None = None
    responses_evaluator_model_config: MantleModel | None = None


class LlmAsAJudge(Shape):
    """The API's dialect has ``modelConfig``; the AgentCore CLI's has ``model``."""

    instructions: str
    rating_scale: Scale
    judge: Model | None = Field(None, alias="modelConfig")
    model: str | None = None
    model_provider: Literal["Bedrock", "OpenResponses"] | None = None

    @model_validator(mode="after")
    def _one_dialect(self) -> LlmAsAJudge:
        if (self.judge is None) == (self.model is None) or (self.judge and self.model_provider):
            raise ValueError("give either modelConfig, or model with an optional modelProvider")
        return self


class Derived(Shape):
    base_evaluator_id: str
    judge: Model = Field(alias="modelConfig")


class ExternalFunction(Shape):
    lambda_arn: str


class LambdaConfig(ExternalFunction):
    lambda_timeout_in_seconds: float | None = None


class ManagedFunction(Shape):
    code_location: str
    entrypoint: str | None = None
    timeout_seconds: float = 60
    additional_policies: list[str] | None = None


class CodeBased(OneOf):
    lambda_config: LambdaConfig | None = None
    external: ExternalFunction | None = None
    managed: ManagedFunction | None = None


class EvaluatorConfig(OneOf):
    llm_as_a_judge: LlmAsAJudge | None = None
    derived: Derived | None = None
    code_based: CodeBased | None = None


class Evaluator(Shape):
    name: str
    level: LevelName
    config: EvaluatorConfig
    description: str | None = None
    kms_key_arn: str | None = None
    tags: dict[str, str] | None = None


class OnlineConfig(Shape):
    name: str
    sampling_rate: float
    evaluators: list[str]
    agent: str | None = None
    endpoint: str | None = None
    log_group_names: list[str] | None = None
    service_names: list[str] | None = None
    description: str | None = None
    enable_on_create: bool = True
    tags: dict[str, str] | None = None


class Project(Shape):
    model_config = ConfigDict(extra="ignore")  # runtimes, memories and so on

    name: str
    evaluators: list[Evaluator] = []
    online_eval_configs: list[OnlineConfig] = []

    @model_validator(mode="before")
    @classmethod
    def _no_misspelt_section(cls, data: Any) -> Any:
        for section in ("evaluators", "onlineEvalConfigs"):
            if isinstance(data, dict) and section not in data:
                for near in difflib.get_close_matches(section, data, cutoff=0.8):
                    raise ValueError(f"{near} would be ignored. Rename it to {section}")
        return data
