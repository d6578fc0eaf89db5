"""Where the scenarios, worlds and robot profiles that come with the package are."""

from __future__ import annotations

from pathlib import Path

from td_robot.base.errors import RunError


def config_folder() -> Path:
    """The `config` folder that belongs to this copy of the code, however it was installed."""
    # Editable installs and colcon's --symlink-install lead back to the checkout.
    checkout = Path(__file__).resolve().parents[2]
    if (checkout / "package.xml").is_file() and (checkout / "config").is_dir():
        return checkout / "config"
    # pip and colcon put data under a prefix that also holds the code. It need not be sys.prefix.
    for prefix in Path(__file__).absolute().parents:
        folder = prefix / "share" / "td_robot" / "config"
        if folder.is_dir():
            return folder
    raise RunError(f"share/td_robot/config is in no folder above {checkout}; reinstall td_robot")
