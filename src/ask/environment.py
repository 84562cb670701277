"""The variables, other than keys, that ask reads itself or through a library or program. An empty one is unset."""

import os

_PROXIES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY")
_TEMPORAL_FILES = ("CLIENT_CERT", "CLIENT_KEY", "SERVER_CA_CERT")

# Some coding agents pass a variable to their MCP server only if its entry names it, so `setup` names all of these.
SETTINGS = (
    *("ASK_ROSTER", "ASK_RUN_ROOT", "ASK_MODEL_CACHE", "ASK_BROWSER", "SCILLM_BASE_URL"),
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR"),
    *("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS"),
    *_PROXIES,
    *(name.lower() for name in _PROXIES),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE"),
    *("AZURE_OPENAI_ENDPOINT", "AWS_REGION", "AWS_DEFAULT_REGION", "CLOUDSDK_CONFIG"),
    *("GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION", "GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_GENAI_USE_GCA"),
    *("HF_ENDPOINT", "HF_HOME", "HF_TOKEN", "HF_TOKEN_PATH", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_XET_CACHE"),
    *("HF_HUB_DISABLE_XET", "HF_HUB_DISABLE_TELEMETRY", "HF_HUB_DISABLE_IMPLICIT_TOKEN"),
    *("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"),
    *("TEMPORAL_ADDRESS", "TEMPORAL_NAMESPACE", "TEMPORAL_API_KEY", "TEMPORAL_CONFIG_FILE", "TEMPORAL_PROFILE"),
    *("TEMPORAL_TLS", "TEMPORAL_TLS_SERVER_NAME", "TEMPORAL_TLS_DISABLE_HOST_VERIFICATION"),
    *(f"TEMPORAL_TLS_{file}_{form}" for file in _TEMPORAL_FILES for form in ("PATH", "DATA")),
)

# Any other empty variable is kept, since it may mean something to the user's own commands.
_FAMILIES = ("ASK_", "HF_", "TEMPORAL_", "CLAUDE_", "ANTHROPIC_", "CODEX_", "OPENAI_", "GEMINI_", "GOOGLE_", "GROK_")


def in_effect() -> dict[str, str]:
    """This process's environment, less the settings that are empty.

    Gemini and CI runners give an empty value for a variable that is not set. Libraries would take it at its word: an
    empty `https_proxy` cancels `HTTPS_PROXY`, and an empty `HF_HOME` is the working directory.
    """
    return {
        name: value
        for name, value in os.environ.items()
        if value or not (name in SETTINGS or name.startswith(_FAMILIES))
    }


def unset_empty() -> None:
    """For the command line, which owns its process. A Python caller's environment is not ours to change."""
    for name in os.environ.keys() - in_effect().keys():
        del os.environ[name]
