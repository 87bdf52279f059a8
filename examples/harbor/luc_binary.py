"""Builds luc for a container, from the checkout that holds this file."""

import atexit
import functools
import os
import shutil
import subprocess
import tempfile
import threading
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]

# Go's name for each machine that `uname -m` prints.
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}

_building = threading.Lock()


def build(machine: str) -> Path:
    """Return luc for Linux on a machine. All trials of a job share one build."""
    if machine not in ARCHITECTURES:
        raise RuntimeError(f"luc runs on x86_64 and aarch64, not on {machine}.")
    if not shutil.which("go"):
        raise RuntimeError(
            "Building luc needs Go. Install it, or give --ak binary=PATH."
        )
    with _building:
        return _compile(ARCHITECTURES[machine])


@functools.cache
def _compile(architecture: str) -> Path:
    folder = tempfile.mkdtemp(prefix="luc-harbor-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    binary = Path(folder, "luc")
    result = subprocess.run(
        ["go", "build", "-trimpath", "-ldflags=-s -w", "-o", binary, "./cmd/luc"],
        cwd=CHECKOUT,
        env=os.environ | {"CGO_ENABLED": "0", "GOOS": "linux", "GOARCH": architecture},
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode != 0:
        raise RuntimeError(f"go build failed in {CHECKOUT}:\n{result.stderr}")
    return binary
