import json
from pathlib import Path

import pytest

from td_robot.cli.main import main

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture
def td(capsys, tmp_path, monkeypatch):
    """Runs `td-robot` in a scratch folder. Returns its JSON, or its message if it is to fail."""
    monkeypatch.chdir(tmp_path)

    def run(*words, code=0, **settings):
        assignments = [f"--set={key.replace('__', '.')}={value}" for key, value in settings.items()]
        quick = ["--no-report"] * (words[0] in ("train", "run"))
        capsys.readouterr()
        returned = main([*map(str, words), *assignments, *quick, "--json"])
        out, err = capsys.readouterr()
        assert returned == code, err
        return json.loads(out) if out else err

    return run


@pytest.fixture(scope="session")
def goal_policy(tmp_path_factory):
    """A stage 2 policy that reaches most goals, and trains quickly even without numba."""
    from td_robot.training.trainer import train, training_scene

    out = str(tmp_path_factory.mktemp("policy"))
    return train(training_scene("tb3_stage2", {"run.steps": 6000, "run.out": out}))["policy"]


@pytest.fixture(
    params=["neato/drive_square", "tb3_jazzy/rosbag2_2026_02_02-14_33_55"], ids=["neato", "tb3"]
)
def real_bag(request):
    pytest.importorskip("rosbags")
    if not (path := SHARED_DATA / "bags" / request.param).is_dir():
        pytest.skip("the real recordings are not beside the checkout, in shared/data")
    return path
