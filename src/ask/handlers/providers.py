"""The HTTP providers. Each is an address, a key variable and a few quirks on top of a shared wire format."""

from dataclasses import dataclass, field
from typing import Any, Literal

from ask.records.call import Billing
from ask.records.seat import Wire


@dataclass(frozen=True)
class Provider:
    base_url: str | None
    key_envs: tuple[str, ...] = ()  # the first that is set is used
    hosted: bool = True  # a hosted provider needs its key, and is always sent a cap on output tokens
    billing: Billing = "metered"
    wire: Wire = "chat"
    cap_field: str | None = "max_tokens"
    asks_for_usage: bool = True  # whether it takes `stream_options`
    structured: Literal["json_schema", "json_object"] | None = None  # how it can be held to a reader's format
    efforts: dict[str, str] = field(default_factory=dict)  # tiers that it lacks, to the nearest that it has
    body: dict[str, Any] = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)
    prices: str | None = None  # its name in genai-prices
    suggested: str | None = None  # the model that `init` writes down


def _own_server(base_url: str, *key_envs: str) -> Provider:
    return Provider(base_url, key_envs, hosted=False, billing="local", structured="json_schema")


_COMPLETION = "max_completion_tokens"
_UP_TO_HIGH = {"xhigh": "high", "max": "high"}

PROVIDERS = {
    "openai": Provider(
        "https://api.openai.com/v1",
        ("OPENAI_API_KEY",),
        cap_field=_COMPLETION,
        structured="json_schema",
        prices="openai",
        suggested="gpt-6.1-sol",
    ),
    "anthropic": Provider(
        "https://api.anthropic.com/v1",
        ("ANTHROPIC_API_KEY",),
        wire="messages",
        structured="json_schema",
        prices="anthropic",
        suggested="claude-opus-5-5",
    ),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        ("GEMINI_API_KEY",),
        structured="json_schema",
        efforts=_UP_TO_HIGH,
        prices="google",
        suggested="gemini-4-argon",
    ),
    "openrouter": Provider(
        "https://openrouter.ai/api/v1",
        ("OPENROUTER_API_KEY",),
        cap_field=_COMPLETION,
        structured="json_schema",
        # Left on, this cuts the middle out of a long prompt instead of refusing it.
        body={"plugins": [{"id": "context-compression", "enabled": False}]},
        prices="openrouter",
    ),
    "chutes": Provider("https://llm.chutes.ai/v1", ("CHUTES_API_KEY",), suggested="deepseek-ai/DeepSeek-V3.2"),
    "deepseek": Provider(
        "https://api.deepseek.com",
        ("DEEPSEEK_API_KEY",),
        structured="json_object",
        prices="deepseek",
        suggested="deepseek-v4-pro",
    ),
    "xai": Provider(
        "https://api.x.ai/v1",
        ("XAI_API_KEY",),
        cap_field=_COMPLETION,
        structured="json_schema",
        prices="x-ai",
        suggested="grok-4.7",
    ),
    "mistral": Provider(
        "https://api.mistral.ai/v1",
        ("MISTRAL_API_KEY",),
        asks_for_usage=False,
        structured="json_schema",
        prices="mistral",
        suggested="mistral-large-latest",
    ),
    "groq": Provider(
        "https://api.groq.com/openai/v1",
        ("GROQ_API_KEY",),
        cap_field=_COMPLETION,
        prices="groq",
        suggested="openai/gpt-oss-120b",
    ),
    "together": Provider(
        "https://api.together.ai/v1",
        ("TOGETHER_API_KEY",),
        body={"context_length_exceeded_behavior": "error"},
        prices="together",
        suggested="openai/gpt-oss-120b",
    ),
    "moonshot": Provider(
        "https://api.moonshot.ai/v1",
        ("MOONSHOT_API_KEY",),
        cap_field=_COMPLETION,
        structured="json_object",
        prices="moonshotai",
        suggested="kimi-k3",
    ),
    "ollama": _own_server("http://localhost:11434/v1"),
    "lmstudio": _own_server("http://localhost:1234/v1", "LM_API_TOKEN"),
    "llama.cpp": _own_server("http://localhost:9931/v1", "LLAMA_API_KEY"),
    "vllm": _own_server("http://localhost:8000/v1", "VLLM_API_KEY"),
    "litellm": Provider("http://localhost:4000/v1", ("LITELLM_MASTER_KEY",), hosted=False),
    "scillm": Provider(
        "http://localhost:4001/v1",
        ("SCILLM_PROXY_KEY", "SCILLM_MASTER_KEY", "LITELLM_MASTER_KEY", "SCILLM_API_KEY", "SCILLM_PROXY_API_KEY"),
        hosted=False,
        cap_field=None,
        efforts=_UP_TO_HIGH,
        headers={"X-Caller-Skill": "ask"},
    ),
    "custom": Provider(None, hosted=False),
}
