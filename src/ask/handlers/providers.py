"""The HTTP providers. Each is an address, a key variable and a few quirks on top of a shared wire format."""

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Literal, get_args

from ask.records.call import Billing
from ask.records.seat import Effort, Seat, Wire

EFFORTS: tuple[Effort, ...] = get_args(Effort)

Quirks = dict[str, dict[str, Any]]  # patterns, each with the fields of a Provider that differ where it is found


@dataclass(frozen=True)
class Provider:
    base_url: str | None
    key_envs: tuple[str, ...] = ()  # the first that is set is used
    hosted: bool = True  # a hosted provider needs its key, and is always sent a cap on output tokens
    billing: Billing = "metered"
    models: Quirks = field(default_factory=dict)  # sought in a model's id; a later pattern overrides an earlier one
    addresses: Quirks = field(default_factory=dict)  # sought in a seat's own base_url
    unusable: str | None = None  # why no call to it can work, and the way out

    # Where a call goes.
    own_urls: tuple[str, ...] = ()  # where each customer has an address, the first whose variables are all set
    path_ending: tuple[str, dict[Wire, str]] | None = None  # a pattern in base_url's path, and what each wire needs
    host_ending: dict[Wire, tuple[str, str]] = field(default_factory=dict)  # a pattern, and what that wire needs
    relays_to: str | None = None  # the host that a server on this machine passes the prompt on to
    key_command: tuple[str, ...] = ()  # where the key comes from if no variable has it
    key_lasts_s: float | None = None  # for how long a key from a command is used
    always_bearer: bool = False  # the messages wire takes its key as the other two do
    headers: dict[str, str] = field(default_factory=dict)

    # What a request holds.
    wire: Wire = "chat"
    publisher: str = ""  # what it wants in front of a model's id that has no slash
    cap_field: str | None = "max_tokens"
    most_tokens: int | None = None  # the highest cap that it takes
    asks_for_usage: bool = True  # whether it takes `stream_options`
    structured: Literal["json_schema", "json_object"] | None = None  # how it can be held to a reader's format
    efforts: tuple[Effort, ...] = EFFORTS  # those that it takes
    default_effort: Effort | None = None  # where it is known to reason hard unasked
    no_thinking: dict[str, Any] = field(default_factory=dict)  # what it takes in place of the effort `none`
    body: dict[str, Any] = field(default_factory=dict)

    # What a call costs.
    prices: str | None = None  # its name in genai-prices
    reports_cost: bool = False
    caps_reasoning: bool = True  # whether its cap on a reply covers the reasoning too
    searches: bool = False  # the model searches the web unasked, and that is billed too
    writes_cache: bool = False  # it puts a prompt in its cache unasked, and charges more for that

    # Its own list of models.
    list_query: dict[str, str] | None = field(default_factory=dict)  # None: it has no list of what a seat can name
    list_price_unit: str | None = None  # the dollars a token that a price of 1 in that list stands for
    suggested: tuple[str, ...] = ()  # `init` writes down the first that is listed


def provider_of(seat: Seat) -> Provider:
    """The seat's row, with what differs for its model and its address."""
    return _with_quirks(seat.provider, seat.model or "", seat.base_url or "")


def wire_of(seat: Seat) -> Wire:
    return seat.wire or provider_of(seat).wire


@lru_cache(maxsize=512)
def _with_quirks(name: str, model: str, base_url: str) -> Provider:
    row = PROVIDERS[name]
    for quirks, text in ((row.models, model), (row.addresses, base_url)):
        for pattern, fields in quirks.items():
            if re.search(pattern, text, re.IGNORECASE):
                row = replace(row, **fields)
    return row


def _own_server(base_url: str, *key_envs: str, **more: Any) -> Provider:
    return Provider(base_url, key_envs, hosted=False, billing="local", structured="json_schema", **more)


def _efforts(names: str) -> dict[str, Any]:
    return {"efforts": tuple(effort for effort in EFFORTS if effort in names.split())}


_COMPLETION = "max_completion_tokens"
_LOW_TO_HIGH, _LOW_TO_MAX = _efforts("low medium high"), _efforts("low medium high xhigh max")
_WRITES_CACHE = r"gpt-(5\.[6-9]|[6-9])"
_THINKS_HARD: Quirks = {"deepseek-v4": {"default_effort": "high"}, "kimi-k3": {"default_effort": "max"}}
_SEARCHES: Quirks = {"-search-(preview|api)|deep-?research|^perplexity/|:online|^(groq/)?compound": {"searches": True}}
_CLOUD_PATH: tuple[str, dict[Wire, str]] = (
    r"(^|/(openai|anthropic)(/v1|/responses|/deployments/(?P<model>[^/]+))?|/api/projects/[^/]+)$",
    {"chat": "/openai/v1", "responses": "/openai/v1", "messages": "/anthropic/v1"},
)

# A vendor's models have these quirks wherever they are served.
_GPT: Quirks = {
    r"(^|[.:])(gpt|o\d).*-(pro|codex|research)(-|$)|^codex-": {"wire": "responses"},
    r"gpt-5\.[1-5]": _efforts("none low medium high xhigh"),
    _WRITES_CACHE: {"writes_cache": True} | _efforts("none low medium high xhigh max"),
    r"gpt-6(.*-astra|\.\d-sol)": _LOW_TO_MAX,
    "gpt-oss": _LOW_TO_HIGH,
    **_SEARCHES,
}
_CLAUDE: Quirks = {
    "claude": {"wire": "messages"} | _efforts("none low medium high xhigh max"),
    r"claude-(3|\w+-4(-[015]|-\d{8})?(-\d{8}|$))": _efforts("none"),
    r"claude-\w+-4-6": _efforts("none low medium high max"),
    r"claude-((opus|sonnet)-5-[5-9](?!\d)|fable|mythos)": _LOW_TO_MAX,
}
_GEMINI: Quirks = {
    "gemini": _efforts("none minimal low medium high"),
    "gemini-3": _efforts("minimal low medium high"),
    r"gemini-(3\.[7-9]|[4-9]|.*-pro)": _LOW_TO_HIGH,
}
_GROK: Quirks = {"grok": {"caps_reasoning": False}}  # no other host says that it keeps a cap which xAI does not
_GEMINI_SUGGESTED = ("gemini-4-carbon", "gemini-4-neon", "gemini-3.8-flash")

PROVIDERS = {
    "openai": Provider(
        "https://api.openai.com/v1",
        ("OPENAI_API_KEY",),
        models=_GPT,
        cap_field=_COMPLETION,
        structured="json_schema",
        prices="openai",
        suggested=("gpt-6.1-sol", "gpt-6.2-sol", "gpt-6-sol"),
    ),
    "anthropic": Provider(
        "https://api.anthropic.com/v1",
        ("ANTHROPIC_API_KEY",),
        models=_CLAUDE,
        wire="messages",
        structured="json_schema",
        prices="anthropic",
        list_query={"limit": "1000"},  # unasked, it lists 20
        suggested=("claude-opus-5-5", "claude-opus-5-6", "claude-sonnet-5-6"),
    ),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        ("GEMINI_API_KEY",),
        models=_GEMINI,
        structured="json_schema",
        prices="google",
        suggested=_GEMINI_SUGGESTED,
        **_efforts("none minimal low medium high"),
    ),
    "openrouter": Provider(
        "https://openrouter.ai/api/v1",
        ("OPENROUTER_API_KEY",),
        models={
            _WRITES_CACHE: {"writes_cache": True},
            # It passes on Google's own price, and genai-prices has that only under Google.
            "^google/gemini-4-carbon$": {"prices": "google", "publisher": "google/"},
            **_GROK,
            **_THINKS_HARD,
            **_SEARCHES,
        },
        cap_field=_COMPLETION,
        structured="json_schema",
        # Left on, this cuts the middle out of a long prompt instead of refusing it.
        body={"plugins": [{"id": "context-compression", "enabled": False}]},
        prices="openrouter",
        reports_cost=True,
        list_price_unit="1",
    ),
    "chutes": Provider(
        "https://llm.chutes.ai/v1",
        ("CHUTES_API_KEY",),
        list_price_unit="1e-6",
        suggested=("deepseek-ai/DeepSeek-V3.2-TEE",),
    ),
    "deepseek": Provider(
        "https://api.deepseek.com",
        ("DEEPSEEK_API_KEY",),
        models={"deepseek-chat": {"default_effort": None, "most_tokens": 8192}},
        structured="json_object",
        default_effort="high",
        no_thinking={"thinking": {"type": "disabled"}},
        prices="deepseek",
        suggested=("deepseek-v4-pro", "deepseek-flash"),
        **_efforts("none low high max"),
    ),
    "xai": Provider(
        "https://api.x.ai/v1",
        ("XAI_API_KEY",),
        models={"multi-agent": {"wire": "responses"} | _efforts("low medium high xhigh")},
        cap_field=_COMPLETION,
        structured="json_schema",
        prices="x-ai",
        caps_reasoning=False,
        list_price_unit="1e-10",
        suggested=("grok-4.7", "grok-4.6"),
        **_efforts("none low medium high xhigh"),
    ),
    "mistral": Provider(
        "https://api.mistral.ai/v1",
        ("MISTRAL_API_KEY",),
        asks_for_usage=False,
        structured="json_schema",
        prices="mistral",
        suggested=("mistral-large-latest", "mistral-medium-latest"),
    ),
    "groq": Provider(
        "https://api.groq.com/openai/v1",
        ("GROQ_API_KEY",),
        models={
            "gpt-oss": {"most_tokens": 65_536},
            "qwen3": _efforts("none"),
            r"qwen3\.8": {"most_tokens": 16_384} | _efforts("none low medium high"),
            **_SEARCHES,
        },
        cap_field=_COMPLETION,
        asks_for_usage=False,
        prices="groq",
        suggested=("openai/gpt-oss-120b", "qwen/qwen3.8-27b"),
        **_LOW_TO_HIGH,
    ),
    "together": Provider(
        "https://api.together.ai/v1",
        ("TOGETHER_API_KEY",),
        models=_THINKS_HARD,
        asks_for_usage=False,
        body={"context_length_exceeded_behavior": "error"},
        prices="together",
        list_price_unit="1e-6",
        suggested=("deepseek-ai/DeepSeek-V4.1-Flash", "zai-org/GLM-5.3"),
        **_LOW_TO_HIGH,
    ),
    "moonshot": Provider(
        "https://api.moonshot.ai/v1",
        ("MOONSHOT_API_KEY",),
        models={"kimi-k3": {"default_effort": "max"} | _efforts("low high max")},
        cap_field=_COMPLETION,
        structured="json_object",
        prices="moonshotai",
        suggested=("kimi-k3", "kimi-k3.1-pro"),
    ),
    "azure": Provider(
        None,
        ("AZURE_OPENAI_API_KEY", "ANTHROPIC_FOUNDRY_API_KEY"),
        models=_GPT | _CLAUDE | _GROK,
        own_urls=("$AZURE_OPENAI_ENDPOINT",),
        host_ending={"messages": (r"\.(openai|cognitiveservices)\.azure\.com(?=/|$)", ".services.ai.azure.com")},
        path_ending=_CLOUD_PATH,
        cap_field=_COMPLETION,
        structured="json_schema",
        prices="azure",
        suggested=("gpt-6.1-sol",),  # Azure names a deployment after its model unless told otherwise
        list_query=None,
    ),
    "bedrock": Provider(
        None,
        ("AWS_BEARER_TOKEN_BEDROCK",),
        models=_GPT | _CLAUDE | _GROK | {"gpt-oss": {"most_tokens": 16_384} | _LOW_TO_HIGH},
        own_urls=("https://bedrock-mantle.$AWS_REGION.api.aws", "https://bedrock-mantle.$AWS_DEFAULT_REGION.api.aws"),
        path_ending=_CLOUD_PATH,
        always_bearer=True,
        cap_field=_COMPLETION,
        prices="aws",
        list_query=None,
        suggested=("anthropic.claude-opus-5-5",),
    ),
    "vertex": Provider(
        None,
        ("CLOUDSDK_AUTH_ACCESS_TOKEN",),
        models=_GEMINI
        | _GROK
        | {"claude": {"unusable": "Vertex serves Claude through an API that ask does not speak"}},
        own_urls=(
            "https://aiplatform.googleapis.com/v1/projects/$GOOGLE_CLOUD_PROJECT/locations/global/endpoints/openapi",
        ),
        key_command=("gcloud", "auth", "print-access-token"),
        key_lasts_s=180,  # a token lasts an hour, but gcloud hands out one from its cache until it has nearly run out
        publisher="google/",
        structured="json_schema",
        prices="google",
        list_query=None,
        suggested=_GEMINI_SUGGESTED,
    ),
    "ollama": _own_server(
        "http://localhost:11434/v1",
        models={r":([^:]*-)?cloud$": {"billing": "metered", "relays_to": "ollama.com"}},
        addresses={r"//(\w+\.)?ollama\.com\b": {"billing": "metered", "relays_to": None}},
    ),
    "lmstudio": _own_server("http://localhost:1234/v1", "LM_API_TOKEN"),
    "llama.cpp": _own_server("http://localhost:9931/v1", "LLAMA_API_KEY"),
    "vllm": _own_server("http://localhost:8000/v1", "VLLM_API_KEY"),
    "litellm": Provider("http://localhost:4000/v1", ("LITELLM_MASTER_KEY",), hosted=False),
    "scillm": Provider(
        "http://localhost:4001/v1",
        ("SCILLM_PROXY_KEY", "SCILLM_MASTER_KEY", "LITELLM_MASTER_KEY", "SCILLM_API_KEY", "SCILLM_PROXY_API_KEY"),
        hosted=False,
        path_ending=(r"(/v1)?$", dict.fromkeys(get_args(Wire), "/v1")),
        cap_field=None,
        headers={"X-Caller-Skill": "ask"},
        **_efforts("none minimal low medium high"),
    ),
    "custom": Provider(None, hosted=False),
}
