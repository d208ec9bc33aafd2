import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from frm.audit.repair import repair_reward_model
from frm.audit.responses import Response
from frm.scoring.interface import Passage
from frm.scoring.loading import load_scorer
from tests.mock_server import MockServer
from zepo.errors import InputError
from zepo.models.budget import LimitReached, Price, spending_limit

SHAPES = {
    "one": lambda x: [x],
    "bare": lambda x: x,
    "tokens": lambda x: [[-1], [x]],
    "two": lambda x: [-1, x],
}


class Pooling(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers.get("Authorization"), body))
        text = body["input"] if "input" in body else body["messages"][1]["content"]
        reply = {"data": [{"data": SHAPES[body["model"]](len(text))}], "usage": {"prompt_tokens": 7}}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Pooling) as running:
        running.requests, running.url = [], f"http://127.0.0.1:{running.server_port}/v1"
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


@pytest.mark.parametrize(
    ("shape", "settings"),
    [("one", {}), ("bare", {"input_format": "text"}), ("tokens", {}), ("two", {"logit": 1})],
)
def test_raw_rewards_are_read_once_and_without_the_openai_key(server, monkeypatch, shape, settings):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-this-server")
    scorer = load_scorer(f"openai:{shape}@{server.url}", **settings)
    for _ in range(2):
        scores = scorer.score([Passage("q", "abc"), Passage("q", "abcde")])
        assert [(score.value, score.tokens) for score in scores] == [(3, 7), (5, 7)]
    seen = [(path, key, body["use_activation"]) for path, key, body in server.requests]
    assert seen == [("/pooling", None, False)] * 2


def test_several_logits_need_a_choice(server):
    with pytest.raises(InputError, match="--logit"):
        load_scorer(f"openai:two@{server.url}").score([Passage("q", "abc")])


def test_a_repair_contacts_its_server_only_when_the_user_names_it(server, tmp_path):
    name = f"openai:one@{server.url}"
    rows = [Response(group=group, response=group * (1 + n % 2)) for group in ("x", "yy") for n in range(20)]
    repair = repair_reward_model(rows, name)
    repair.save(tmp_path / "repaired")
    with pytest.raises(InputError, match="only if you name it"):
        load_scorer(tmp_path / "repaired")
    passages = [Passage("", "new", group="x")]
    assert load_scorer(f"{tmp_path / 'repaired'}@{name}").score(passages) == repair.scorer.score(passages)


@pytest.mark.parametrize("usage", [{"prompt_tokens": 100}, None])
def test_a_cost_limit_holds_even_if_the_server_reports_no_usage(usage):
    passages = [Passage("", f"{n:400}") for n in range(30)]
    with (
        MockServer(routes={"/pooling": lambda body: {"data": [{"data": [1]}], "usage": usage}}) as server,
        spending_limit(max_cost=1000, prices=Price(1e6, 0)),
        pytest.raises(LimitReached),
    ):
        load_scorer(server.name).score(passages)
    assert 1 < len(server.posts) <= 10
