"""Which SDK stands for each row of the provider table, and why."""

from dataclasses import dataclass, field

PACKAGES = ("anthropic", "groq", "mistralai", "openai", "openrouter", "together")
NEW = "a-new-model"  # one that the provider table has no quirks for


@dataclass(frozen=True)
class Route:
    """One wire of one provider."""

    client: str  # a name in clients.py, whose first word is the package and whose last is the wire
    models: tuple[str, ...] = (NEW,)  # each is seated at every effort
    path: str | None = None  # the path of the seat's base_url, where the provider's row has no address
    sdk_path: str | None = None  # the path of the SDK's base URL, where that is not the seat's
    knows_address: bool = False  # whether the SDK finds this provider without being told where it is
    other_host: dict = field(default_factory=dict)  # where the two differ, our host and the SDK's
    lists: bool = True  # whether the SDK can ask this route for its list of models
    other_key_header: str | None = None  # why the key travels in another header than the SDK's
    extra_body: dict = field(default_factory=dict)  # what the provider's docs send beside the SDK's own fields
    seat: dict = field(default_factory=dict)

    @property
    def wire(self):
        return self.client.split()[-1]

    @property
    def package(self):
        return self.client.split()[0]


@dataclass(frozen=True)
class Check:
    routes: tuple[Route, ...]
    why: str = ""  # what a reader should know of this check or, with no routes, why there is none


def _own(client, *models, **settings):
    return Route(client, models, knows_address=True, **settings)


def _as_openai(why, *models, **settings):
    return Check((Route("openai chat", (NEW, *models), **settings),), why)


_VERSION = "the SDK sends the key as Bearer, and ask as x-api-key with API version 2023-06-01, as Claude Code does"
_TOGETHER = {"api.together.ai": "api-inference.together.ai"}
_COMPATIBLE = "it serves OpenAI's format"
_V1 = {"path": "/openai/v1", "lists": False}
_CLAUDE = _V1 | {"sdk_path": "/anthropic"}  # ask must find this path for itself

CHECKS = {
    "openai": Check((_own("openai chat", NEW, "gpt-6.1-sol"), _own("openai responses", "gpt-5.5-pro", "o3-pro"))),
    "anthropic": Check(
        (
            _own(
                "anthropic messages", NEW, "claude-opus-5-5", "claude-haiku-4-5", sdk_path="", other_key_header=_VERSION
            ),
        )
    ),
    "openrouter": Check((_own("openrouter chat", NEW, "openai/gpt-6.1-sol"),)),
    "mistral": Check((_own("mistralai chat", NEW, sdk_path=""),)),
    "groq": Check((_own("groq chat", NEW, "qwen/qwen3-32b", "qwen/qwen3.8-27b", sdk_path=""),)),
    "together": Check(
        (
            _own(
                "together chat", NEW, "deepseek-ai/DeepSeek-V4.1-Flash", sdk_path="", lists=False, other_host=_TOGETHER
            ),
        ),
        "ask posts to its documented host, api.together.ai, and the SDK to api-inference.together.ai",
    ),
    "azure": Check(
        (
            Route("openai chat", **_V1),
            Route("openai responses", ("gpt-5.5-pro",), **_V1),
            Route("anthropic foundry messages", ("claude-opus-5-5",), **_CLAUDE),
        ),
        "OpenAI's and Anthropic's SDKs each document this route",
    ),
    "bedrock": Check(
        (
            _own("openai bedrock chat", "openai.gpt-oss-120b", **_V1),
            _own("openai bedrock responses", "openai.gpt-5.5-pro", **_V1),
            _own("anthropic bedrock messages", "anthropic.claude-opus-5-5", **_CLAUDE),
        ),
        "boto3 speaks another API, and OpenAI's and Anthropic's SDKs each have a client for this route",
    ),
    "vertex": _as_openai(
        "google-genai speaks another API, and Google's samples use openai for this route",
        "gemini-4-carbon",
        path="/v1/projects/dummy/locations/global/endpoints/openapi",
        lists=False,
    ),
    "gemini": _as_openai(
        "google-genai speaks another API, and Google's docs use openai for this route", "gemini-4-carbon"
    ),
    "xai": Check(
        (Route("openai chat"), Route("openai responses", ("grok-4.20-multi-agent",))),
        "xai-sdk speaks gRPC, and these routes serve OpenAI's formats",
    ),
    "deepseek": _as_openai(
        "its docs use openai, and add the field `thinking`", extra_body={"thinking": {"type": "disabled"}}
    ),
    "moonshot": _as_openai("its docs use openai", "kimi-k3"),
    "chutes": _as_openai("the chutes package deploys models, and what it deploys serves OpenAI's format"),
    "ollama": _as_openai("the ollama package speaks /api/chat, and /v1 serves OpenAI's format"),
    "lmstudio": _as_openai("the lmstudio package speaks WebSocket, and /v1 serves OpenAI's format"),
    "llama.cpp": _as_openai(_COMPATIBLE),
    "vllm": _as_openai(_COMPATIBLE),
    "litellm": _as_openai(_COMPATIBLE),
    "scillm": _as_openai(_COMPATIBLE),
    "custom": Check(
        (Route("openai chat", path="/v1"), Route("openai responses", path="/v1", seat={"wire": "responses"})),
        "it stands for any server with OpenAI's formats",
    ),
}
