"""The Temporal server, as Temporal's own variables and configuration file give it."""

import asyncio
from urllib.parse import urlsplit

from temporalio.client import Client
from temporalio.envconfig import ClientConfig
from temporalio.runtime import Runtime, TelemetryConfig

from ask import environment
from ask.handlers.http.address import is_private
from ask.records.errors import BadInput

_DEFAULT_ADDRESS = "localhost:7233"


class Unreachable(Exception):
    """Its message names the server and the way out."""


class Server:
    def __init__(self) -> None:
        """Connects to nothing. Raises BadInput for settings that can never work."""
        try:
            self._config = ClientConfig.load_client_connect_config(override_env_vars=environment.in_effect())
        except (RuntimeError, ValueError, OSError) as error:
            # The rest of the message quotes the file, which may hold a key.
            reason = str(error).partition("\n")[0]
            raise BadInput(f"Temporal's settings cannot be read ({reason}); fix its temporal.toml") from error
        self.place = self._config["target_host"] = self._config.get("target_host") or _DEFAULT_ADDRESS
        try:
            address = urlsplit(f"//{self.place}")
            host = address.hostname if address.port and address.netloc == self.place and not address.username else None
        except ValueError:
            host = None
        if not host:
            raise BadInput("TEMPORAL_ADDRESS must be HOST:PORT, such as 127.0.0.1:7233")
        if not (self._config.get("tls") or is_private(host)):
            raise BadInput(f"without TLS, anyone on the way to {host} could read the packet; set TEMPORAL_TLS=true")
        self._client: Client | None = None
        self._connecting = asyncio.Lock()

    async def client(self) -> Client:
        async with self._connecting:
            if self._client is None:
                quiet = Runtime(telemetry=TelemetryConfig(logging=None))  # or it writes across the progress display
                try:
                    self._client = await Client.connect(**self._config, runtime=quiet)
                except RuntimeError as error:
                    raise Unreachable(
                        f"cannot reach the Temporal server at {self.place}; check that it is up, "
                        "and that TEMPORAL_ADDRESS, its key and its TLS settings are right"
                    ) from error
            return self._client
