"""A response, and the key that stays with it however its file is sorted or filtered."""

from collections.abc import Iterable
from typing import NamedTuple

from tgod.errors import TgodError
from tgod.files import digest
from tgod.text.essays import text_key


class Response(NamedTuple):
    key: str  # the text's key, a hyphen, and a hash of the prompt and the id
    name: str  # for people: its id, or its place in the file
    prompt: str
    text: str
    signals: tuple[float, ...] = ()  # outside scores, as its task names them; NaN where one is blank


def text_part(key: str) -> str:
    return key.partition("-")[0]


def response_key(prompt: str, identity: object, text: str) -> str:
    return f"{text_key(text)}-r{digest([prompt, identity])[:8]}"


class Keys:
    """Gives the rows of one table their keys, whole or part by part."""

    def __init__(self) -> None:
        self.repeated: set[str] = set()  # of the responses that have several rows
        self._seen: dict[int, int] = {}  # hashes only, since a streamed file can have millions of rows

    def of(self, prompt: str, name: str, text: str, cells: Iterable[object], place: str) -> str:
        """Without an id, the row's other `cells` tell identical texts apart, and identical rows are counted."""
        if not name:
            row = hash(response_key(prompt, identity := list(cells), text))
            self._seen[row] = self._seen.get(row, 0) + 1
            return response_key(prompt, [identity, self._seen[row]], text)
        key = response_key(prompt, name, text)
        if (earlier := self._seen.get(row := hash((prompt, name)))) is None:
            self._seen[row] = hash(key)
        elif earlier == hash(key):
            self.repeated.add(key)
        else:
            raise TgodError(
                f"{place}: an earlier row has the id {name[:30]!r} and another text. Rename the column if it does not "
                "identify responses. If they answer different prompts, name the prompts' column.",
                "prompt_column",
            )
        return key
