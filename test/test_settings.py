"""Scenario files and `--set`: layers, files as people save them, and a message for a mistake."""

from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from td_robot.base.errors import InputError
from td_robot.base.validation import declared_fields
from td_robot.settings.scenario import load_scenario, parse_assignments, shipped_names
from td_robot.settings.schema import Settings


def written(tmp_path, text, name="mine.yaml"):
    (path := tmp_path / name).write_bytes(text.encode())
    return str(path)


@pytest.mark.parametrize("name", shipped_names())
def test_a_resolved_scenario_loads_as_itself(tmp_path, name):
    scenario = load_scenario(name, {"robot.profile": "turtlebot4"})
    assert load_scenario(written(tmp_path, scenario.to_yaml())).settings == scenario.settings


def test_a_file_as_people_type_it_equals_the_clean_one(tmp_path):
    clean = "learning: {algorithm: sarsa, alpha: 0.001}\nrun: {steps: 1000000}"
    typed = "\ufeff# mine\r\nLearning:\r\n\r\n  Algorithm: Sarsa\r\n"
    typed += "  alpha: 1e-3\r\nsim:\r\nrun.steps: 1e6\r\n"
    assert (
        load_scenario(written(tmp_path, typed)).settings
        == load_scenario(written(tmp_path, clean)).settings
    )


def test_later_layers_win_and_paths_are_relative_to_their_file(tmp_path):
    written(tmp_path, "robot: {radius_m: 0.3, max_linear_m_s: 0.5}", "cart.yaml")
    written(tmp_path, "extends: tb3_stage2\nworld: {file: maps/lab.yaml}", "base.yaml")
    path = written(tmp_path, "extends: base.yaml\nrobot: {profile: cart.yaml, max_linear_m_s: 0.4}")
    mine = load_scenario(
        path, parse_assignments(["run.episodes=7", "exploration.epsilon=0.2"])
    ).settings
    assert (mine.radius_m, mine.robot.max_linear_m_s) == (0.3, 0.4)
    assert mine.world.file == str(tmp_path / "maps" / "lab.yaml")
    assert (mine.run.steps, mine.run.episodes) == (None, 7)
    assert mine.exploration.epsilon.plain() == 0.2
    assert load_scenario(path, {"robot.profile": "turtlebot4"}).settings.radius_m == 0.175


def test_a_length_left_empty_is_the_inherited_one(tmp_path):
    mine = load_scenario(written(tmp_path, "extends: wander\nrun:\n  steps:\n"))
    assert mine.settings == load_scenario("wander").settings


def test_a_files_features_replace_the_inherited_ones(tmp_path):
    path = written(
        tmp_path, "extends: tb3_stage2\nfeatures: {Way: {kind: goal_bearing, edges: [0]}}"
    )
    assert load_scenario(path).settings.tiling_names == [["way"]]


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("learning.gama=1", "unknown key learning.gama; did you mean learning.gamma?"),
        ("lerning.gamma=1", "did you mean learning.gamma?"),
        ("epsilon=0.1", "did you mean exploration.epsilon?"),
        ("learning.gamma=1.2", "learning.gamma is 1.2; expected a number from 0 to 1"),
        ("learning.gamma=nan", "learning.gamma is 'nan'"),
        ("learning.gamma=yes", "learning.gamma is True"),
        ("learning.alpha=0,5", "learning.alpha is '0,5'; expected a number above 0 up to 1"),
        ("learning.alpha=2", "learning.alpha is 2"),
        ("learning.alpha=0", "learning.alpha is 0"),
        ("learning.alpha={start: 1}", "learning.alpha.end is missing"),
        ("learning.algorithm=dqn", "one of sarsa, sarsa_lambda"),
        ("run.steps=2.5", "run.steps is 2.5; expected a whole number"),
        ("robot.profile=turtlebot5", "did you mean turtlebot4?"),
        ("world.file=nowhere.txt", "nowhere.txt"),
        ("learning.gamma", "is not key=value"),
    ],
)
@pytest.mark.parametrize("command", ["train", "run"])
def test_a_mistake_gets_one_message_before_anything_is_written(td, command, assignment, message):
    said = td(command, "cliff", f"--set={assignment}", "--out=out", code=2)
    assert message in said and said.count("\n") == 1
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("learning: {gamma: 7}", "mine.yaml: learning.gamma is 7"),
        ("learning:\n  gamma: 1\nlearning:\n  alpha: 1", "line 3: 'learning' is given twice"),
        ("learning:\n\tgamma: 1", "indent with spaces"),
        ("run: {steps: 5, episodes: 5}", "both given"),
        ("extends: mine.yaml", "circle"),
        ("# nothing", "sets nothing"),
        ("extends:\xa0cliff\nrun: {seed: 1}", "non-breaking"),
        ("a: " + "[" * 50 + "]" * 50, "nests deeper"),
        ("a: &a [*a]", "aliases"),
        (
            "a0: &a0 [1]\n"
            + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(15)),
            "aliases",
        ),
        ("a: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("#" * 2**21, "larger than the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=r"mine\.yaml") as refusal:
        load_scenario(written(tmp_path, text))
    assert message in str(refusal.value)


KEYS = st.sampled_from(
    [
        *declared_fields(Settings),
        *Settings.__fields__,
        "extends",
        "features.a.edges",
        "learning.alpha.end",
    ]
)
WORDS = st.sampled_from(
    ["kind", "edges", "sector", "start", "end", "goal", "auto", "1/t", "cliff", "\0", "~x"]
)
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=5)
    | WORDS
    | st.dates(),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(WORDS | st.integers(), inner, max_size=3)
    ),
    max_leaves=6,
)


@settings(
    derandomize=True, deadline=None, max_examples=300, suppress_health_check=list(HealthCheck)
)
@given(
    content=st.dictionaries(KEYS, VALUES, max_size=2), base=st.sampled_from(["cliff", "tb3_stage1"])
)
def test_any_scenario_file_gives_settings_or_a_refusal(tmp_path, content, base):
    try:
        scenario = load_scenario(written(tmp_path, yaml.safe_dump({"extends": base} | content)))
    except InputError as refusal:
        assert str(refusal)
    else:
        assert 0 <= scenario.settings.learning.gamma <= 1 and scenario.to_yaml()
