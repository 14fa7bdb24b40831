import itertools

import hydra
import pytest

from tgod import TgodError, settings
from tgod.config import build
from tgod.training.student import Student

NEURAL = sorted(set(settings.choices("student")) - {"average", "linear", "none", "setfit"})


@pytest.mark.parametrize(("method", "student"), list(itertools.product(["default", "paper"], NEURAL)))
@pytest.mark.parametrize("head", settings.choices("head"))
def test_every_neural_student_builds_with_every_head(method, student, head):
    built = settings.method_from(settings.compose(method, [f"student={student}", f"head={head}"]))
    assert built.student.variant == f"{student}-{head}"


@pytest.mark.parametrize("method", settings.choices("method"))
def test_every_method_builds_with_and_without_its_student(method):
    built = settings.method_from(settings.compose(method))
    assert built.name == method
    if built.teacher:
        student = settings.method_from(settings.compose(method, ["student=none"])).student
        assert (student and student.name) == ("teacher" if method in ("blrr", "frozen", "tsvm") else None)
    else:
        with pytest.raises(TgodError, match="teacher=none"):
            settings.method_from(settings.compose(method, ["student=none"]))


def test_the_papers_method_has_the_papers_settings():
    paper = settings.method_from(settings.compose("paper", glove="my vectors, v2.txt"))
    assert list(paper.views) == ["word2vec", "glove", "bert"]
    assert (paper.teacher.k, paper.teacher.decode, paper.student.head.tau) == (20, "argmax", 30)
    assert (paper.student.selection.at_least, paper.student.selection.share) == (50, 0.25)
    assert paper.student.architecture == "cnn_lstm_att"
    assert paper.student.vectors.source == paper.views["glove"].source == "my vectors, v2.txt"


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("teacher.alhpa=0.5", "teacher.alhpa"),
        ("+teacher.beta=1", "teacher.beta does not exist"),
        ("teacher.alpha=1", "strictly between"),
        ("teacher.k=many", "teacher.k=many"),
        ("views.bert.pooling=max", "views.bert.pooling=max"),
        ("student.max_epochs=0", "student.max_epochs=0"),
        ("student=gru", "Choose from: .*cnn_lstm_att"),
        ("head._target_=os.system", "not a kind of HeadSettings"),
        ("device=tpu", "no device 'tpu'"),
        ("precision=8", "precision=8"),
        ("teacher.k", "KEY=VALUE"),
    ],
)
def test_bad_settings_are_named(override, message):
    def build():
        config = settings.compose("paper", [override])
        return settings.method_from(config), settings.runtime_from(config)

    with pytest.raises(TgodError, match=message):
        build()


def test_a_saved_models_settings_cannot_import_other_code():
    with pytest.raises(TgodError, match="If you trust antigravity"):
        build(Student, {"_target_": "antigravity.Fly"}, "student", trusted=False)


def test_composing_inside_a_callers_hydra_application_leaves_it_running(tmp_path):
    (tmp_path / "theirs.yaml").write_text("answer: 42")
    with hydra.initialize_config_dir(str(tmp_path), version_base="1.3"):
        assert settings.compose("paper")["method"]["name"] == "paper"
        assert hydra.compose("theirs").answer == 42
