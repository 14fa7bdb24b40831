"""A method: one choice for each stage of the pipeline."""

from dataclasses import dataclass

from teachers.base import Teacher
from tgod.training.student import Student
from tgod.views.base import View


@dataclass(frozen=True)
class Method:
    name: str
    views: dict[str, View]
    teacher: Teacher
    student: Student | None  # None stops at the teacher

    def __post_init__(self) -> None:
        if not self.views:
            raise ValueError("a method needs at least one view")

    def sources_used(self) -> dict[str, str]:
        """The embeddings behind each view and the student. Fails if one cannot be had."""
        sources = {name: view.source_used() for name, view in self.views.items()}
        return sources | ({"student": self.student.source_used()} if self.student else {})
