"""Made-up keystroke logs, for tests and timing only. They say nothing about how people write."""

import random

HEADER = "id event_id down_time up_time action_time activity down_event up_event text_change cursor_position word_count"


class Typist:
    """A text box that logs what is done to it."""

    def __init__(self, name: str = "w", seed: int = 0) -> None:
        self.name, self.random = name, random.Random(seed)
        self.text, self.cursor, self.time = "", 0, 0
        self.rows: list[list[object]] = []
        self.earlier: list[tuple[str, int]] = []

    def press(self, key: str, activity: str = "Nonproduction", change: str = "NoChange") -> None:
        self.time += int(self.random.lognormvariate(5.3, 1))
        hold = self.random.randint(40, 140)
        times, words = [self.time, self.time + hold, hold], len(self.text.split())
        self.rows.append([self.name, len(self.rows) + 1, *times, activity, key, key, change, self.cursor, words])

    def replace(self, start: int, end: int, new: str) -> None:
        """Typing, pasting, cutting or replacing, as the span and the new text imply."""
        if (old := self.text[start:end]) == new:
            return
        self._become(self.text[:start] + new + self.text[end:], start + len(new))
        if old and new:
            self.press("q", "Replace", f"{old} => {new}")
        elif old:
            self.press("Backspace", "Remove/Cut", old)
        else:
            self.press({" ": "Space", "\n": "Enter"}.get(new, new[0]), "Input" if len(new) == 1 else "Paste", new)

    def move(self, start: int, end: int, target: int) -> None:
        if piece := self.text[start:end]:
            rest = self.text[:start] + self.text[end:]
            target = min(target, len(rest))
            self._become(rest[:target] + piece + rest[target:], target + len(piece))
            self.press("Leftclick", f"Move From [{start}, {start + len(piece)}] To [{target}, {self.cursor}]", piece)

    def undo(self) -> None:
        """As the logger records one that it has missed."""
        if self.earlier and self.earlier[-1][1] != self.cursor:
            self.press("Control")
            self.text, self.cursor = self.earlier.pop()
            self.press("z")

    def write(self, text: str) -> Typist:
        """With slips, and a second thought now and then."""
        for character in text:
            if (chance := self.random.random()) < 0.08:
                self.replace(len(self.text), len(self.text), "q")
                self.replace(len(self.text) - 1, len(self.text), "")
            elif chance < 0.15:
                self.press("Shift")
            elif chance < 0.16:
                place = self.random.randint(0, len(self.text))
                self.replace(place, place, "qq ")
                self.replace(place, place + 3, "")
            self.replace(len(self.text), len(self.text), character)
        return self

    def _become(self, text: str, cursor: int) -> None:
        self.earlier.append((self.text, self.cursor))
        self.text, self.cursor = text, cursor
