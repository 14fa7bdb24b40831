"""The judge behind a chat API: one of our own that can misbehave, and a real one."""

import json
import math
import os
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from support import configure, read_rows, write_records

from tgod import Scorer, TgodError
from tgod.experiments.job import run_job
from tgod.judge.question import Question
from tgod.scale import Scale
from tgod.settings import Options

QUESTION, SECRET = Question("Give 3 for a reason with evidence.", Scale(0, 3)), "sk-not-a-real-key"


def text_in(body):
    return json.loads(body["messages"][-1]["content"].removeprefix("Response: "))


def saying(content, logprobs=None):
    return 200, {}, {"choices": [{"message": {"content": content}, "logprobs": logprobs}]}


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            served.requests.append((self.path, self.headers["Authorization"], body))
            status, headers, reply = served.answer(body)
            self.send_response(status)
            for pair in headers.items():
                self.send_header(*pair)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        def log_message(self, *_):
            pass

    served = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    served.requests, served.url = [], f"http://127.0.0.1:{served.server_port}/v1"
    served.answer = lambda body: saying(str(len(text_in(body)) % 4))
    threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
    yield served
    served.shutdown()
    served.server_close()


def judge_at(url, *overrides, model="chat"):
    return (
        Options("fast", overrides=[f"judge.{own}" for own in overrides], judge={"model": model, "url": url})
        .compose()[0]
        .judge
    )


def test_the_score_is_the_expected_one_and_no_text_is_asked_about_twice(server, runtime):
    rivals = [
        {"token": token, "logprob": math.log(p)} for token, p in {"2": 0.5, " 3": 0.2, "The": 0.2, "7": 0.1}.items()
    ]
    server.answer = lambda _: saying("2", {"content": [{"token": "2", "top_logprobs": rivals}]})
    scores = judge_at(server.url).scores(QUESTION, ["one", "", "two", "one"], runtime)
    np.testing.assert_allclose(scores, np.array([1, np.nan, 1, 1]) * (2 * 0.5 + 3 * 0.2) / 0.7)
    judge_at(server.url).scores(QUESTION, ["two", "three"], runtime)
    assert sorted(text_in(body) for *_, body in server.requests) == ["one", "three", "two"]
    assert {(path, key, body["model"]) for path, key, body in server.requests} == {
        ("/v1/chat/completions", None, "chat")
    }
    judge_at(server.url).scores(Question("Another rubric.", Scale(0, 3)), ["two"], runtime)
    assert len(server.requests) == 4


def test_faults_get_a_blank_and_are_asked_again_next_time(server, runtime):
    limited = iter([(429, {"Retry-After": "0"}, {})])

    def answer(body):
        time.sleep(1.5 * (text_in(body) == "slow"))
        replies = {
            "broken": (500, {}, {}),
            "odd": (200, {}, [1]),
            "chatty": saying("I cannot give 1 of those."),
            "high": saying("9"),
        }
        return (
            next(limited, saying("1"))
            if text_in(body) == "limited"
            else replies.get(text_in(body), saying("**Score: 2**"))
        )

    server.answer, texts = answer, ["fine", "limited", "slow", "broken", "odd", "chatty", "high"]
    judge = judge_at(server.url, "retries=1", "timeout=0.7")
    np.testing.assert_array_equal(judge.scores(QUESTION, texts, runtime), [2, 1] + [np.nan] * 5)
    server.answer = lambda _: saying("0")
    assert judge.scores(QUESTION, texts, runtime).tolist() == [2, 1, 0, 0, 0, 0, 0]


def test_a_run_that_stops_keeps_its_answers_and_never_has_more_requests_open_than_allowed(server, runtime):
    room, crowded = threading.BoundedSemaphore(2), []

    def answer(_):
        if not room.acquire(blocking=False):
            crowded.append(True)
            return saying("1")
        time.sleep(0.01)
        room.release()
        return saying("1") if len(server.requests) <= 8 else (503, {}, {})

    server.answer, texts = answer, list(map(str, range(30)))
    with pytest.raises(TgodError, match=r"status 503. Its answers so far are kept"):
        judge_at(server.url, "concurrency=2", "retries=0").scores(QUESTION, texts, runtime)
    server.answer, server.requests = lambda _: saying("2"), []
    assert judge_at(server.url).scores(QUESTION, texts, runtime).sum() == 8 + 2 * 22
    assert (len(server.requests), crowded) == (22, [])


@pytest.mark.parametrize(
    ("status", "message"), [(401, "Check TGOD_JUDGE_KEY"), (307, "status 307"), (400, "judge.request")]
)
def test_a_refusal_stops_the_run_and_no_redirect_is_followed(server, runtime, monkeypatch, status, message):
    monkeypatch.setenv("TGOD_JUDGE_KEY", SECRET)
    server.answer = lambda body: (status, {"Location": "/elsewhere"}, {"error": f"{SECRET} {text_in(body)}"})
    with pytest.raises(TgodError, match=message) as caught:
        judge_at(server.url).scores(QUESTION, ["private words"], runtime)
    assert [request[:2] for request in server.requests] == [("/v1/chat/completions", f"Bearer {SECRET}")]
    assert SECRET not in str(caught.value)
    assert "private" not in str(caught.value)


@pytest.mark.parametrize("url", ["http://me:secret@127.0.0.1/v1", "http://127.0.0.1/v1?key=secret", "127.0.0.1:80"])
def test_an_address_with_a_secret_or_no_scheme_is_refused_unquoted(url):
    with pytest.raises(TgodError, match="must look like") as caught:
        judge_at(url)
    assert "secret" not in str(caught.value)


def test_the_command_says_where_text_goes_keeps_to_its_budget_and_never_sends_unasked(
    server, tgod, example, example_file, tmp_path, monkeypatch, caplog
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TGOD_JUDGE_KEY", SECRET)
    monkeypatch.setenv("TGOD_CACHE", "cache")
    Path("rubric.txt").write_text("Reward long essays.")
    server.answer = lambda body: saying(str(min(5, 1 + len(text_in(body)) // 250)))
    judging = ["--rubric", "rubric.txt", "--judge", "chat", "--judge-url", server.url, "--judge-budget", 20]
    tgod("pick", example_file, "-n", 5, "--method", "fast", "--scale", "1:5", *judging, "--out", "sheet.csv")
    tgod("score", example_file, "--method", "fast", *judging, "--out", "s.csv", "--save", "model")
    assert (
        f"up to 20 responses, with the task, to the judge chat at http://127.0.0.1:{server.server_port}." in caplog.text
    )
    assert not any(SECRET.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())

    tgod("score", example_file, "--model", "model", "--out", "saved.csv")
    tgod("score", example_file, "--method", "fast", "--out", "plain.csv")
    with pytest.raises(TgodError, match=r"'judge.model'.* Give it again"):
        tgod("score", "s.csv", "--refit", "--out", "refit.csv")
    scorer = Scorer("fast", rubric="Reward long essays.", judge="chat", judge_url=server.url, judge_budget=20).fit(
        *example
    )
    judged, saved, plain = (
        [float(row["confidence"] or 0) for row in read_rows(Path(f"{n}.csv"))] for n in ("s", "saved", "plain")
    )
    assert plain != judged == saved == np.nan_to_num(scorer.details_["confidence"]).tolist()
    assert len(server.requests) == 20
    for options, message in (
        (judging[:2], "Name one with --judge"),
        (judging[2:], "Give one with --rubric"),
        (judging[4:], "model"),
    ):
        with pytest.raises(TgodError, match=message):
            tgod("score", example_file, "--method", "fast", *options, "--out", "x.csv")


def test_an_experiment_asks_the_judge_once_and_shows_it_no_score_of_the_cohort(server, example, tmp_path):
    table = [{"text": text, "score": len(text) % 4} for text in example[0]]
    (rubric := tmp_path / "rubric.txt").write_text("Count the letters.")
    data = ["data=table", f"data.path={write_records(tmp_path / 'data.csv', table)}", f"out={tmp_path}", "draws=2"]
    judging = [f"inputs.rubric={rubric}", "judge.model=chat", f"judge.url={server.url}"]
    assert run_job(configure(*data, *judging, "row=judge"))["qwk_mean"] > 0.9
    assert [len(body["messages"]) for *_, body in server.requests] == [2] * 60


def test_a_real_server(chat_model, runtime):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [
        Path(sys.executable).with_name("transformers"),
        "serve",
        chat_model,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    with subprocess.Popen(command, env=os.environ | {"HF_HUB_OFFLINE": "1"}) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.2)
            # The examples show this small model how to reply.
            question = Question(
                QUESTION.rubric, Scale(0, 3), examples=[("No.", 0), ("Yes, as the table shows.", 3), ("Yes.", 1)]
            )
            judge = judge_at(f"http://127.0.0.1:{port}/v1", "concurrency=1", "request.max_tokens=3", model=chat_model)
            scores = judge.scores(question, ["No idea.", "Yes, as the chart shows."], runtime)
        finally:
            process.kill()
    # It does not always reply with a number, and then there is no score.
    assert 0 <= np.nanmin(scores) <= np.nanmax(scores) <= 3
