"""A llama-server of our own on loopback, for the rows that are measured against it."""

import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import httpx2

from zepo.errors import ModelError

_START_SECONDS = 120


@contextmanager
def llama_server(
    program: str, weights: Path, *, slots: int, slot_tokens: int, threads: int
) -> Iterator[httpx2.Client]:
    """A client for the server, which has loaded its weights and has its prompt cache on."""
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        port = listener.getsockname()[1]
    command = [program, "-m", str(weights), "--host", "127.0.0.1", "--port", str(port)]
    command += ["-np", str(slots), "-c", str(slots * slot_tokens), "-t", str(threads)]
    with (
        TemporaryFile() as log,
        httpx2.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=600) as client,
        subprocess.Popen(command, stdout=log, stderr=log) as process,
    ):
        try:
            deadline = time.monotonic() + _START_SECONDS
            while not _is_ready(client):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    ending = log.read().decode(errors="replace")[-1000:]
                    raise ModelError(f"llama-server did not start with {weights}:\n{ending}")
                time.sleep(0.2)
            yield client
        finally:
            process.kill()


def complete(client: httpx2.Client, prompt: list[int], **settings: object) -> Any:
    """The server's own route, which takes token ids, so that it reads exactly what our model reads."""
    reply = client.post("/completion", json={"prompt": prompt, "cache_prompt": True, **settings})
    if reply.status_code != 200:
        raise ModelError(f"llama-server answered {reply.status_code}: {reply.text[:300]}")
    return reply.json()


def _is_ready(client: httpx2.Client) -> bool:
    try:
        return client.get("/health").status_code == 200
    except httpx2.TransportError:
        return False
