"""Build a folder of .msg and .srv files into the running Python's environment of ROS wheels.

    .venv/bin/python tools/build_interfaces.py tools/tf2_msgs

Every ROS install has tf2_msgs, but the wheels do not. They do have ROS's code generators, so
this calls those and then the compiler, which spares CMake and the ament build packages.
"""

from __future__ import annotations

import argparse
import importlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import numpy as np

ROS = Path(sys.prefix)
TRANSPORTS = ["rosidl_typesupport_fastrtps_c", "rosidl_typesupport_introspection_c"]
RUNTIME = ["rosidl_runtime_c", "rosidl_typesupport_c", "rosidl_typesupport_fastrtps_cpp"]
RUNTIME += [*TRANSPORTS, "rmw", "rcutils", "fastcdr"]

# Module, function and further arguments. Type descriptions come first: the rest embed them.
GENERATORS = [
    ("rosidl_generator_type_description", "generate_type_hash", []),
    ("rosidl_generator_c", "generate_c", []),
    ("rosidl_typesupport_fastrtps_c", "generate_typesupport_fastrtps_c", []),
    ("rosidl_typesupport_introspection_c", "generate_c", []),
    ("rosidl_typesupport_c", "generate_c", [TRANSPORTS]),
    ("rosidl_generator_py", "generate_py", [["rosidl_typesupport_c"]]),
]


def generate(source: Path, work: Path) -> None:
    """Write each generator's output to work/GENERATOR/PACKAGE."""
    from rosidl_adapter import convert_to_idl

    name, idl_folder = source.name, work / "idl"
    definitions = sorted([*source.glob("msg/*.msg"), *source.glob("srv/*.srv")])
    idls = [
        convert_to_idl(source, name, path.relative_to(source), idl_folder).relative_to(idl_folder)
        for path in definitions
    ]
    hashes = work / "rosidl_generator_type_description" / name
    for module, function, arguments in GENERATORS:
        templates, output = ROS / "share" / module / "resource", work / module / name
        request = {
            "package_name": name,
            "output_dir": str(output),
            "template_dir": str(templates),
            "idl_tuples": [f"{idl_folder}:{idl}" for idl in idls],
            "ros_interface_files": [str(path) for path in definitions],
            "type_description_tuples": [f"{i}:{hashes / i.with_suffix('.json')}" for i in idls],
            "include_paths": [f"{other}:{ROS / 'share' / other}" for other in interface_packages()],
            "target_dependencies": [],
        }
        request_file = work / f"{module}.json"
        request_file.write_text(json.dumps(request))
        getattr(importlib.import_module(module), function)(str(request_file), *arguments)
        # CMake's part in the usual build: the header of export macros.
        for template in templates.glob("*visibility_control.h.in"):
            text = template.read_text().replace("@PROJECT_NAME@", name)
            (output / "msg").mkdir(exist_ok=True)
            header = output / "msg" / template.stem
            header.write_text(text.replace("@PROJECT_NAME_UPPER@", name.upper()))


def interface_packages() -> list[str]:
    return sorted(os.listdir(ROS / "share/ament_index/resource_index/rosidl_interfaces"))


def compile_libraries(name: str, work: Path, library_folder: Path) -> None:
    """One library for each C generator, then the extension module that the Python classes load."""
    includes = [work / module for module, _, _ in GENERATORS]
    includes += [ROS / "include", *(ROS / "include").iterdir()]
    includes += [Path(np.get_include()), Path(sysconfig.get_path("include"))]
    modules = [module for module, _, _ in GENERATORS[1:]]
    links = [f"{other}__{module}" for other in interface_packages() for module in modules]
    links += RUNTIME
    for module in modules:
        output = work / module / name
        if module == "rosidl_generator_py":
            target = output / f"{name}_s__rosidl_typesupport_c.so"
        else:
            target = library_folder / f"lib{name}__{module}.so"
        command = [*shlex.split(os.environ.get("CC", "cc")), "-shared", "-fPIC", "-w", "-o", target]
        command += [f"-I{folder}" for folder in includes]
        command += sorted([*output.rglob("*.c"), *output.rglob("*.cpp")])
        command += ["-Wl,--as-needed", f"-L{library_folder}", f"-L{ROS / 'lib'}"]
        command += [f"-l{link}" for link in [*links, "stdc++"]]
        subprocess.run(command, check=True)
        links.append(f"{name}__{module}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="named as the package, holding msg/ or srv/")
    parser.add_argument("--prefix", type=Path, default=ROS, help="install here instead")
    options = parser.parse_args()
    source, prefix = options.folder.resolve(), options.prefix.resolve()
    if not (ROS / "share" / "rosidl_generator_py").is_dir():
        parser.error(f"{ROS} has no ROS wheels; use the Python of a venv with the `ros` extra")

    package = Path(sysconfig.get_path("platlib", vars={"platbase": prefix}), source.name)
    recipe = [Path(__file__), *source.glob("*/*"), ROS / "lib" / "librosidl_runtime_c.so"]
    if package.is_dir() and package.stat().st_mtime > max(p.stat().st_mtime for p in recipe):
        return
    package.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=prefix) as scratch:
        work = Path(scratch)
        generate(source, work)
        compile_libraries(source.name, work, prefix / "lib")
        built = work / "rosidl_generator_py" / source.name
        (built / "__init__.py").touch()
        # Last, and in one step, so that a broken build never looks finished.
        shutil.rmtree(package, ignore_errors=True)
        built.rename(package)


if __name__ == "__main__":
    main()
