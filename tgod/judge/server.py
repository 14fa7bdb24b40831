"""A judge behind an OpenAI-compatible chat API. This is the only code that sends student text anywhere."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import urllib3

from tgod.errors import TgodError
from tgod.judge.question import Messages, Question, Reply

KEY_VARIABLE = "TGOD_JUDGE_KEY"  # not a vendor's own variable, whose key would then reach any server that is named
PASSING_FAULTS = (408, 429, 500, 502, 503, 504, 529)
LONGEST_WAIT, REQUESTS_PER_THREAD = 120, 4


def origin(url: str) -> str:
    """Checks the address, and gives the part that says where text goes."""
    try:
        parts = urllib3.util.parse_url(url)
    except ValueError:
        parts = urllib3.util.Url()
    if parts.scheme not in ("http", "https") or not parts.host or parts.auth or parts.query or parts.fragment:
        raise TgodError(
            "The judge's address must look like https://HOST/v1, with no password or query. "
            f"A key goes in {KEY_VARIABLE}."
        )
    return f"{parts.scheme}://{parts.netloc}"


class Server:
    def __init__(self, url: str, request: dict[str, Any], concurrency: int, timeout: float, retries: int) -> None:
        self.origin, self.request, self.concurrency = origin(url), request, concurrency
        self.batch_size, self.fault = REQUESTS_PER_THREAD * concurrency, ""
        self.url = url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise TgodError(f"{KEY_VARIABLE} holds characters that no key has. Set it again.")
        waits: Any = {"backoff_factor": 1, "backoff_jitter": 0.5, "retry_after_max": LONGEST_WAIT}
        retry = urllib3.Retry(
            retries, allowed_methods=None, status_forcelist=PASSING_FAULTS, raise_on_status=False, **waits
        )
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        self.pool = urllib3.PoolManager(headers=headers, maxsize=concurrency, timeout=timeout, retries=retry)

    def replies(self, conversations: Sequence[Messages], question: Question) -> Iterator[Reply]:
        """An empty reply where a request failed. If a whole batch does, the server is at fault and not a response."""
        with ThreadPoolExecutor(self.concurrency) as threads:
            results = list(threads.map(self._ask, conversations))
        faults = [result for result in results if isinstance(result, str)]
        self.fault = faults[0] if faults else self.fault
        if len(faults) == self.batch_size:
            raise TgodError(f"The judge at {self.origin} {self.fault}. Its answers so far are kept, so try again.")
        return ([] if isinstance(result, str) else result for result in results)

    def _ask(self, messages: Messages) -> Reply | str:
        """The reply, or what went wrong. A server's own words can quote the essay or the key, so none is passed on."""
        try:
            # A redirect would take the text somewhere that the user did not name.
            answer = self.pool.request("POST", self.url, json=self.request | {"messages": messages}, redirect=False)
        except urllib3.exceptions.HTTPError as error:
            return f"did not answer ({type(getattr(error, 'reason', error)).__name__})"
        if answer.status in (401, 403):
            raise TgodError(f"The judge at {self.origin} refused access ({answer.status}). Check {KEY_VARIABLE}.")
        if answer.status != 200:
            advice = "" if answer.status in PASSING_FAULTS else ": check the address, the model and judge.request"
            return f"answered with status {answer.status}{advice}"
        try:
            choice = answer.json()["choices"][0]
            tokens = (choice.get("logprobs") or {}).get("content") or []
            reply: Reply = [
                (str(own["token"]), {str(r["token"]): min(0, r["logprob"]) for r in own.get("top_logprobs") or []})
                for own in tokens
            ]
            return reply or [(str(choice["message"]["content"] or ""), {})]
        except ValueError, LookupError, TypeError, AttributeError:
            return "did not answer as a chat API does"
