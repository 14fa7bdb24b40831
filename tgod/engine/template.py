"""What the writers did not write earns nothing: a template that most of them share, and an editor's lists."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from tgod.text.essays import hash_strings, is_scorable
from tgod.text.markup import has_tags, may_be_html_source, without_tags
from tgod.text.tokens import sentence_texts

SAMPLED, LEAST_HOLDERS, LEAST_WORDS = 200, 4, 12
# Two sentences are parts of one template if this share of the responses that have either have both.
TOGETHER = 0.75
# Where more of those who have it add nothing, or they mostly add less than this, it is the right answer,
# unless it asks something.
MOST_UNTOUCHED, LEAST_OWN_WORDS = 0.3, 5
WHOLE = 0.8  # a response with this share of the template, and nothing else, has left it untouched
NOTHING = "."  # what the engine reads of such a response, if a human's score exempts it from its code

# The lines that other writers have replaced or filled in.
_PLACEHOLDER = re.compile(
    r"[\s_.…:*#•·\u2013—\[\]()-]*|(?:[^\W\d_][^:\d]{0,25}:[\s_.]*){1,4}"
    r"|\W*(?:write|type|enter|insert|paste|start|your)\b[a-z ]{0,40}\bhere\W*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Template:
    sentences: list[int] = field(default_factory=list)  # hashes
    words: int = 0
    keeps_tags: bool = False  # the task is to write HTML

    @classmethod
    def of(cls, texts: Sequence[str], key: str, shared: bool = True) -> Template:
        """A sentence of the answer `key` is never part of it. Without `shared`, none is."""
        sample = texts[:: 1 + len(texts) // SAMPLED]
        tags = cls(keeps_tags=2 * sum(map(has_tags, sample)) > len(sample))
        return replace(cls._shared_by(tags.remove(sample)[0], key), keeps_tags=tags.keeps_tags) if shared else tags

    @classmethod
    def _shared_by(cls, texts: Sequence[str], key: str) -> Template:
        sample = [set(_sentences(text)) for text in texts]
        counts, in_key = Counter(sentence for own in sample for sentence in own), set(_sentences(key))
        shared = [own for own, count in counts.items() if count > max(len(sample) / 2, LEAST_HOLDERS - 1)]
        if not (shared := sorted(set(shared) - in_key)):
            return cls()
        has, words = np.array([[own in held for held in sample] for own in shared]), np.array(list(map(_words, shared)))
        groups = ((has & own).sum(axis=1) >= TOGETHER * (has | own).sum(axis=1) for own in has)
        members = max(groups, key=lambda group: words[group] @ has[group].sum(axis=1))
        found = {own for own, is_member in zip(shared, members, strict=True) if is_member}
        added = np.array([sum(map(_words, held - found)) for held in sample if 2 * len(held & found) >= len(found)])
        size = int(words[members].sum())
        is_answer = np.mean(added == 0) > MOST_UNTOUCHED or np.median(added) < LEAST_OWN_WORDS
        asks = any(own.endswith(("?", "_")) for own in found) and added.any()
        if size < LEAST_WORDS or (is_answer and not asks):
            return cls()
        return cls(sorted(hash_strings(found).tolist()), size)

    def remove(self, texts: Sequence[str]) -> tuple[list[str], np.ndarray]:
        """The writers' own text, and which of them left the template untouched."""
        left = [without_tags(text) if not self.keeps_tags and may_be_html_source(text) else text for text in texts]
        untouched, known = np.zeros(len(texts), bool), set(self.sentences)
        for row, text in enumerate(left if known else []):
            lines, removed = [], set[str]()
            for parts in map(sentence_texts, text.splitlines()):
                is_given = [own in known for own in hash_strings(map(_plain, parts)).tolist()]
                removed.update(part for part, given in zip(parts, is_given, strict=True) if given)
                lines.append(" ".join(part for part, given in zip(parts, is_given, strict=True) if not given))
            own = "\n".join(filter(None, lines))
            if sum(map(_words, removed)) >= WHOLE * self.words and all(map(_PLACEHOLDER.fullmatch, lines)):
                left[row], untouched[row] = NOTHING, True
            elif removed and is_scorable(own):
                left[row] = own
        return left, untouched


def _sentences(text: str) -> list[str]:
    return list(map(_plain, sentence_texts(text)))


def _plain(sentence: str) -> str:
    return " ".join(sentence.replace("’", "'").split())


def _words(sentence: str) -> int:
    return sentence.count(" ") + 1 if " " in sentence or sentence.isascii() else len(sentence) // 2
