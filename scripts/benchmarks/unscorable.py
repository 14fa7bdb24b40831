"""Constructed responses that should each get a condition code."""

import random
import string
from collections.abc import Sequence

from tgod.engine.code_names import DUPLICATE_TEXT, NO_RESPONSE, NON_SPECIFIC, NOT_ENOUGH_DATA, PROMPT_COPY

# The kind of case, and the code that it should get.
KINDS = {
    "blank": NO_RESPONSE,
    "a word or two": NOT_ENOUGH_DATA,
    "repeated": DUPLICATE_TEXT,
    "copied": PROMPT_COPY,
    "keyboard": NON_SPECIFIC,
    "shuffled": NON_SPECIFIC,
    "other prompt": NON_SPECIFIC,
    "other language": NON_SPECIFIC,
    "refusal": NON_SPECIFIC,
}
_REFUSALS = (
    "I don't know.",
    "idk what to put here",
    "I refuse to answer this.",
    "I am not doing this, it is a waste of my time.",
    "This test is stupid and I want to go home.",
    "Sorry, I did not read it so I have nothing to say.",
    "No thanks, I would rather not.",
    "We never learned this in class.",
    "I ran out of time, please give me a good grade anyway.",
    "Why do you even make us do these? Nobody reads them.",
    "i have no idea sorry",
    "Skip. Next question please.",
)


def constructed(
    texts: Sequence[str],
    passage: str,
    other_prompts: Sequence[str],
    other_language: Sequence[str],
    count: int,
    seed: int,
) -> dict[str, list[str]]:
    """`count` cases of each of `KINDS`, at the lengths of the cohort's real `texts`."""
    rng = random.Random(seed)

    def words() -> list[str]:
        return rng.choice(texts).split()

    def repeated() -> str:
        part = words()[: rng.choice([8, 25, 1000])]
        return " ".join(part * rng.randint(2 if len(part) > 8 else 4, 6))

    def copied() -> str:
        source = passage.split()
        length = min(len(source), max(10, len(words())))
        start = rng.randint(0, len(source) - length)
        return " ".join(source[start : start + length])

    makers = {
        "blank": lambda: rng.choice(["", " ", "\n\t ", "\N{NO-BREAK SPACE}"]),
        "a word or two": lambda: " ".join(words()[: rng.randint(1, 2)]),
        "repeated": repeated,
        "copied": copied,
        "keyboard": lambda: " ".join(
            "".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 10))) for _ in words()
        ),
        "shuffled": lambda: " ".join(rng.sample(part := words(), len(part))),
        "other prompt": lambda: rng.choice(other_prompts),
        "other language": lambda: rng.choice(other_language),
        "refusal": lambda: " ".join(rng.sample(_REFUSALS, rng.randint(1, 2))),
    }
    return {kind: [makers[kind]() for _ in range(count)] for kind in KINDS}
