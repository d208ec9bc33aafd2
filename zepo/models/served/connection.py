"""JSON requests to one endpoint: concurrent, retried, and with the key kept out of every message."""

import json
import math
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, Self

from zepo.errors import InputError, ModelError
from zepo.models.served.endpoint import Endpoint
from zepo.models.served.failures import Refused, Transient, diagnose
from zepo.models.served.pacing import Pacing
from zepo.models.served.workers import run_concurrently

Json = dict[str, Any]
_MOST_CONCURRENT = 1000
# A placeholder such as "EMPTY" is no secret, and may well be a word in a reply.
_SHORTEST_SECRET = 16


class Connection:
    """Contacts nobody, and reads no key, until the first request."""

    def __init__(self, endpoint: Endpoint, *, concurrency: int = 32) -> None:
        if not 1 <= concurrency <= _MOST_CONCURRENT:
            raise InputError(f"The concurrency must be from 1 to {_MOST_CONCURRENT}, not {concurrency}.")
        self.endpoint = endpoint
        self.concurrency = concurrency
        self._pacing = Pacing(endpoint.identity)

    @classmethod
    def from_name(cls, name: str, *, api_key_env: str | None = None, concurrency: int = 32) -> Self:
        """`name` is `openai:NAME` or `openai:NAME@URL`."""
        return cls(Endpoint.parse(name, api_key_env=api_key_env), concurrency=concurrency)

    @property
    def model(self) -> str:
        return self.endpoint.model

    @property
    def address(self) -> str:
        return self.endpoint.address

    def post_many(
        self,
        path: str,
        bodies: Iterable[Json],
        *,
        read: Callable[[Json], Any] = lambda reply: reply,
        on_refusal: Callable[[Refused], Any] | None = None,
    ) -> Iterator[tuple[int, Any]]:
        """Yield `(position, reply)` in any order. `bodies` is read only as fast as it is sent.

        `read` turns the JSON into the reply; where it finds the wrong shape, the request is retried.
        `on_refusal` may give a reply in place of a refusal, which otherwise stops the run.
        """
        url, client = self.endpoint.url(path), self._client

        def post(body: Json, stopping: threading.Event) -> Any:
            try:
                return self._with_retries(lambda: self._send(client, url, body, read), stopping)
            except Refused as refusal:
                if on_refusal is None:
                    raise
                return on_refusal(refusal)

        return run_concurrently(post, bodies, limit=self.concurrency)

    def get(self, path: str) -> Json:
        """For routes that a server may lack, so it gives up within seconds."""
        url = self.endpoint.url(path)
        return self._with_retries(lambda: self._send(self._client, url, None, dict), threading.Event(), 8)

    def close(self) -> None:
        if client := self.__dict__.pop("_client", None):
            client.close()

    def _with_retries(
        self, send: Callable[[], Any], stopping: threading.Event, patience: float = math.inf
    ) -> Any:
        attempts, wait = 0, 0.0
        while not stopping.wait(max(wait, self._pacing.pause_left())):
            wait = 0.0
            if self._pacing.pause_left():
                continue
            try:
                reply = send()
            except Transient as failure:
                attempts += not failure.rate_limit
                if attempts >= patience:
                    raise ModelError(f"{self.endpoint.identity} did not answer ({failure}).") from None
                wait = self._pacing.failed(failure, attempts)
            else:
                self._pacing.succeeded()
                return reply
        raise ModelError(f"{self.endpoint.identity}: the run was stopped.")

    def _send(self, client: Any, url: str, body: Json | None, read: Callable[[Json], Any]) -> Any:
        status, text, headers = self._exchange(client, url, body)
        if status < 300:
            try:
                reply = json.loads(self._without_key(text, shortest=_SHORTEST_SECRET))
                if not (error := reply.get("error")):
                    return read(reply)
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                raise Transient("the reply is not the JSON that was expected") from None
            # Gateways report the failures of what lies behind them with status 200.
            code = error.get("code") if isinstance(error, dict) else None
            status = code if isinstance(code, int) and code >= 400 else 500
        raise diagnose(self.endpoint, status, self._without_key(text), headers)

    def _exchange(self, client: Any, url: str, body: Json | None) -> tuple[int, str, Any]:
        """Status, text and headers. The SDK's errors hold the key, so none is chained to ours."""
        import httpx2
        import openai

        request = {"cast_to": httpx2.Response, "options": {"headers": self._headers(client)}}
        try:
            if body is None:
                response = client.get(url, **request)
            else:
                response = client.post(url, content=json.dumps(body).encode(), **request)
        except openai.APIStatusError as error:
            response = error.response
        except openai.APIConnectionError as error:
            response = None
            unreachable = isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout)
            cause = self._without_key(str(error.__cause__ or "") or str(error))
        if response is None:
            raise Transient(cause, unreachable=unreachable)
        try:
            return response.status_code, response.text, response.headers
        except httpx2.ResponseNotRead:
            return response.status_code, "", response.headers

    def _headers(self, client: Any) -> Json:
        """The key, and for an @URL server none of the headers that the SDK takes from OPENAI_* variables."""
        from openai import omit

        names = [] if client.api_key and not self.endpoint.azure else ["Authorization"]
        if self.endpoint.named_address:
            custom = [
                line.partition(":")[0].strip() for line in os.getenv("OPENAI_CUSTOM_HEADERS", "").split("\n")
            ]
            names += ["OpenAI-Organization", "OpenAI-Project", *filter(None, custom)]
        headers: Json = dict.fromkeys(names, omit)
        if client.api_key and self.endpoint.azure:
            headers["api-key"] = client.api_key
        elif client.api_key:
            headers["Authorization"] = f"Bearer {client.api_key}"
        return headers

    def _without_key(self, text: str, *, shortest: int = 4) -> str:
        key = self.endpoint.key() or ""
        if len(key) < shortest:
            return text
        return text.replace(key, "[key]").replace(key.replace("/", "\\/"), "[key]")

    @cached_property
    def _client(self) -> Any:
        key = self.endpoint.key()
        import httpx2
        import openai

        version = self.endpoint.api_version
        client = openai.OpenAI(
            base_url=self.address,
            api_key=key or "unused",
            admin_api_key="",
            max_retries=0,
            timeout=httpx2.Timeout(_timeout_seconds(), connect=10.0),
            default_query={"api-version": version} if version else None,
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False,
                limits=httpx2.Limits(max_connections=None, max_keepalive_connections=self.concurrency),
            ),
        )
        client.api_key = key or ""
        return client


def _timeout_seconds() -> float:
    try:
        seconds = float(os.getenv("ZEPO_REQUEST_TIMEOUT") or 600)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < 1e6:
        raise InputError("ZEPO_REQUEST_TIMEOUT must be a positive number of seconds.")
    return seconds
