"""The shipped scenarios' Gymnasium IDs. Nothing heavy is imported until one is made."""

from __future__ import annotations

from td_robot.base.shipped import config_folder


def register_environments() -> list[str]:
    """Register `td_robot/NAME-v0` for each shipped scenario, and return the IDs."""
    import gymnasium

    names = {f"td_robot/{path.stem}-v0": path.stem for path in config_folder().glob("*.yaml")}
    for key in names.keys() - gymnasium.registry.keys():
        entry_point = "td_robot.training.environments:make_environment"
        gymnasium.register(key, entry_point, kwargs={"scenario": names[key]})
    return sorted(names)
