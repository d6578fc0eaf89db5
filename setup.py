"""Package metadata, for pip and for colcon, which reads it from this file only."""

import sys
from pathlib import Path

from setuptools import find_packages, setup

NAME = "td_robot"


def shared(pattern: str) -> list[tuple[str, list[str]]]:
    """The files that match `pattern`, each bound for the same folder under share/td_robot."""
    files = sorted(path for path in Path().glob(pattern) if path.is_file())
    return [(f"share/{NAME}/{path.parent.as_posix()}", [path.as_posix()]) for path in files]


data_files = [
    ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
    (f"share/{NAME}", ["package.xml"]),
    *shared("config/**/*"),
    *shared("launch/*.launch.py"),
]
# colcon puts the executables themselves in lib/td_robot (setup.cfg). A wheel forwards to them.
if {"bdist_wheel", "editable_wheel"} & set(sys.argv):
    data_files.append((f"lib/{NAME}", sorted(map(str, Path("resource/libexec").iterdir()))))

setup(
    name=NAME,
    version="0.1.0",
    description="Sarsa(lambda) and Q-learning for differential-drive robots over ROS 2",
    license="Apache-2.0",
    maintainer="Tdrobot maintainers",
    maintainer_email="maintainers@users.noreply.tdrobot.example",
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={NAME: ["py.typed"], "": ["*.css", "*.html"]},
    data_files=data_files,
    zip_safe=False,
    install_requires=[
        "joblib",
        "matplotlib",
        "numba>=0.60",
        "numpy",
        "pillow",
        "pydantic>=1.8,<3",
        "PyYAML",
        "rich",
        "scipy",
    ],
    extras_require={
        "ros": ["ros-rclpy[fastrtps]==9.1.2", "ros-common-interfaces==5.5.1"],
        "bags": ["rosbags>=0.10"],
        "gym": ["gymnasium>=1.0"],
        "cluster": ["dask[distributed]"],
        # colcon runs pytest only if it finds it in an extra of this name.
        "test": ["hypothesis", "mujoco", "pytest", "pytest-timeout", "pytest-xdist"],
        # Pinned, since each release of a checker finds new things to report.
        "dev": [
            "import-linter==2.18",
            "mypy==2.5.0",
            "ruff==0.17.8",
            "types-PyYAML==6.0.12.20261230",
        ],
    },
    entry_points={
        "console_scripts": [
            "td-robot = td_robot.cli.main:main",
            "learner_node = td_robot.nodes.__main__:learner",
            "simulator_node = td_robot.nodes.__main__:simulator",
            "guard_node = td_robot.nodes.__main__:guard",
        ],
    },
)
