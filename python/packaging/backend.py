"""Builds with scikit-build-core, and then has auditwheel copy in the shared libraries that the wheel needs."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import (
    build_sdist,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_wheel",
]


def build_wheel(wheel_directory: str, config_settings: Any = None, metadata_directory: str | None = None) -> str:
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        bare = work / build.build_wheel(name, config_settings, metadata_directory)
        source = Path(__file__).with_name("no_jbig.cpp")
        subprocess.run(["c++", "-shared", "-fPIC", source, "-o", work / "libjbig.so.0"], check=True)
        subprocess.run(
            [sys.executable, "-m", "auditwheel", "repair", "--wheel-dir", work / "whole", bare],
            env={**os.environ, "AUDITWHEEL_LD_LIBRARY_PATH": name},
            check=True,
        )
        (wheel,) = (work / "whole").iterdir()
        (Path(wheel_directory) / wheel.name).write_bytes(wheel.read_bytes())
        return wheel.name
