"""The deployment's files, and the outside programs that check them."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH")


def output_of(*command, env=None, stdin=None, cwd=DEPLOY):
    done = subprocess.run(
        command,
        cwd=cwd,
        env=os.environ | (env or {}),
        input=stdin,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def compose_command():
    docker = shutil.which("docker")
    if docker and subprocess.run([docker, "compose", "version"], capture_output=True).returncode == 0:
        return [docker, "compose"]
    return [program("docker-compose")]


def kustomize_command():
    if not shutil.which("kustomize") and (kubectl := shutil.which("kubectl")):
        return [kubectl, "kustomize"]
    return [program("kustomize"), "build"]
