#!/usr/bin/env python3
"""Run the script of docs/bempp.md with Bempp-cl and with Fieldline, and compare their far fields and times.

Start it with build/venv/bin/python after `make test`. Bempp-cl is installed from PyPI into build/peers on the first run.
"""

import os
import sys
import time
from typing import Any

from peers import BUILD, enter_environment


def run_without(sign: str) -> tuple[float, Any]:
    """The least seconds of three runs after a warm-up, and the far field."""
    script = (BUILD.parent / "docs/bempp.md").read_text().split("```diff\n")[1].split("```")[0]
    code = "\n".join(line[1:] for line in script.splitlines() if not line.startswith(sign))
    names: dict[str, Any] = {}
    seconds = []
    for _ in range(4):
        start = time.perf_counter()
        exec(code, names)
        seconds.append(time.perf_counter() - start)
    return min(seconds[1:]), names["pattern"]


def main() -> None:
    enter_environment("bempp-cl", "pyopencl")
    os.environ["PYOPENCL_BUILD_OPTIONS"] = "-w"
    sys.path.append(str(BUILD / "python/site"))
    (ours, found), (theirs, expected) = run_without("-"), run_without("+")
    apart = abs(found - expected).max() / abs(expected).max()
    print(f"Fieldline {ours:.2f} s, Bempp-cl {theirs:.2f} s; the far fields differ by {apart:.1e} of their peak")


if __name__ == "__main__":
    main()
