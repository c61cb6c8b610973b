"""Reading a body, and a chat completion request. Fields that are not named here are ignored."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from botplan.core.schema import parse_json
from botplan.core.text import shorten, well_formed
from botplan.engines.prompts import Adjustments
from botplan.server.errors import ApiError

MAX_BODY_BYTES = 32_000_000  # a chat's old images are sent again with each request
MAX_TEXT = 8_000_000
MAX_DEPTH = 64
MAX_MESSAGES = 2048
MAX_TOOLS = 512
MAX_CHOICES = 8
_TEXT_KEYS = {"text": "text", "input_text": "text", "output_text": "text", "refusal": "refusal"}
_MEDIA = {
    "image_url": "An image",
    "input_image": "An image",
    "input_audio": "A recording",
    "file": "A file",
    "input_file": "A file",
}
_Model = TypeVar("_Model", bound=BaseModel)
_UNSUPPORTED = {
    "functions": "Use tools instead.",
    "logprobs": "This server gives no log probabilities.",
    "audio": "This server gives only text.",
    "web_search_options": "Offer a search function in tools instead.",
}


def _kind_of(part: Any) -> str:
    return str(part.get("type")) if isinstance(part, dict) else ""


def _part_text(part: Any) -> str:
    if (kind := _kind_of(part)) in _MEDIA:
        return f"({_MEDIA[kind]} was left out.)"
    if kind not in _TEXT_KEYS or not isinstance(text := part.get(_TEXT_KEYS[kind]), str):
        raise ValueError('only text is understood, in parts like {"type": "text", "text": "..."}')
    return text


def _text_of(content: Any) -> Any:
    if isinstance(content, list):
        content = "\n".join(map(_part_text, content))
    return "" if content is None else well_formed(content) if isinstance(content, str) else content


Text = Annotated[str, BeforeValidator(_text_of)]
Name = Annotated[str, Field(pattern=r"^\w[\w.:/-]*\Z", max_length=128)]
_TokenId = Annotated[str, Field(pattern="^[0-9]{1,9}$")]


class Part(BaseModel):
    model_config = ConfigDict(strict=True, regex_engine="python-re")


class FunctionCall(Part):
    name: Name
    arguments: str | dict[str, Any] | None = None


class ToolCall(Part):
    id: Text = ""
    function: FunctionCall


class ChatMessage(Part):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: Text = ""
    refusal: Text = ""
    tool_calls: list[ToolCall] | None = Field(default=None, max_length=128)
    tool_call_id: Text = ""
    had_media: bool = False

    @model_validator(mode="before")
    @classmethod
    def _note_media(cls, data: Any) -> Any:
        parts = data.get("content") if isinstance(data, dict) else None
        has_media = isinstance(parts, list) and any(_kind_of(part) in _MEDIA for part in parts)
        return {**data, "had_media": True} if has_media else data


class Function(Part):
    name: Name
    description: Text = ""
    parameters: dict[str, Any] | None = None


class FunctionTool(Part):
    type: Literal["function"]
    function: Function


class AllowedTools(Part):
    mode: Literal["auto", "required"]
    tools: list[FunctionTool] = Field(max_length=MAX_TOOLS)


class BaseChoice(Part):
    """What `tool_choice` has in both APIs."""

    type: Literal["none", "auto", "required", "function", "allowed_tools"]

    @model_validator(mode="before")
    @classmethod
    def _as_object(cls, value: Any) -> Any:
        return {"type": value} if isinstance(value, str) else value


class ToolChoice(BaseChoice):
    function: Function | None = None
    allowed_tools: AllowedTools | None = None


class NamedSchema(Part):
    definition: dict[str, Any] = Field({"type": "object"}, alias="schema")


class ResponseFormat(Part):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: NamedSchema | None = None


class StreamOptions(Part):
    include_usage: bool | None = None


class ChatRequest(Part):
    messages: list[ChatMessage] = Field(min_length=1, max_length=MAX_MESSAGES)
    tools: list[FunctionTool] = Field([], max_length=MAX_TOOLS)
    tool_choice: ToolChoice = ToolChoice(type="auto")
    response_format: ResponseFormat = ResponseFormat(type="text")
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    stop: list[Annotated[str, Field(max_length=1000)]] = Field([], max_length=16)
    n: int = Field(1, ge=1, le=MAX_CHOICES)
    parallel_tool_calls: bool = True
    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, ge=0, le=1)
    top_k: int | None = Field(None, ge=-1)  # -1 and 0 both mean no cut
    seed: int | None = None
    stream: bool = False
    stream_options: StreamOptions = StreamOptions()
    frequency_penalty: float = Field(0, ge=-2, le=2)
    presence_penalty: float = Field(0, ge=-2, le=2)
    repeat_penalty: float = Field(1, gt=0, le=10)
    min_p: float = Field(0, ge=0, le=1)
    logit_bias: dict[_TokenId, Annotated[float, Field(ge=-100, le=100)]] = Field({}, max_length=1024)

    @field_validator("messages")
    @classmethod
    def _is_readable(cls, messages: list[ChatMessage]) -> list[ChatMessage]:
        if sum(len(message.content) for message in messages) > MAX_TEXT:
            raise ValueError(f"their text is over {MAX_TEXT:,} characters")
        if messages[-1].role == "user" and messages[-1].had_media:
            raise ValueError(
                "the model reads only text. Send the last message without images, sound or files"
            )
        return messages

    @field_validator("stop", mode="before")
    @classmethod
    def _as_list(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @property
    def adjustments(self) -> Adjustments:
        biases = {int(token): bias for token, bias in self.logit_bias.items()}
        return Adjustments(
            self.frequency_penalty, self.presence_penalty, self.repeat_penalty, self.min_p, biases
        )

    @property
    def reply_tokens(self) -> int | None:
        return self.max_completion_tokens or self.max_tokens


def read_request(body: bytes) -> ChatRequest:
    return validated(ChatRequest, read_body(body, _UNSUPPORTED))


def read_body(body: bytes, unsupported: Mapping[str, str]) -> dict[str, Any]:
    """Its fields that are not null. `unsupported` has advice for each field that is refused."""
    try:
        data = parse_json(body.decode("utf-8-sig"))
    except ValueError as error:
        cause = "it is not UTF-8" if isinstance(error, UnicodeDecodeError) else shorten(str(error), 200)
        raise ApiError(f"The body cannot be read: {cause}.", code="invalid_json") from error
    if not isinstance(data, dict):
        raise ApiError("The body must be a JSON object.", code="invalid_json")
    _check_depth(data)
    for name, advice in unsupported.items():
        if data.get(name):
            raise ApiError(f"'{name}' is not supported. {advice}", name, "unsupported_parameter")
    return {key: value for key, value in data.items() if value is not None}


def validated(model: type[_Model], data: dict[str, Any], within: str = "") -> _Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
        path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
        param = (within + path).removeprefix(".")
        if fault["type"] == "missing":
            raise ApiError.missing(param) from error
        cause = fault["msg"].removeprefix("Value error, ")
        raise ApiError(f"Invalid '{param}': {cause}.", param, "invalid_value") from error


def _check_depth(data: Any) -> None:
    level = [data]
    for _ in range(MAX_DEPTH):
        children = (child for node in level for child in (node.values() if isinstance(node, dict) else node))
        level = [child for child in children if isinstance(child, dict | list)]
    if level:
        raise ApiError(f"The body is nested more than {MAX_DEPTH} levels deep.", code="invalid_json")
