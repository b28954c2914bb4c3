"""The command line's fixtures serve here too, with the program as `program`."""

import importlib.util
import os
from pathlib import Path

import braggart
import pytest

spec = importlib.util.spec_from_file_location("cli", Path(__file__).parents[1] / "cli/conftest.py")
cli = importlib.util.module_from_spec(spec)
spec.loader.exec_module(cli)
data = cli.data


def need_gpu():
    if not braggart.gpus():
        required = os.environ.get("BRAGGART_REQUIRE_GPU") == "1"
        (pytest.fail if required else pytest.skip)("there is no GPU")


@pytest.fixture
def program(tmp_path):
    return cli.Braggart(tmp_path)


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        need_gpu()
    return request.param


@pytest.fixture(params=["cupy", "torch"])
def library(request):
    need_gpu()
    return pytest.importorskip(request.param)


@pytest.fixture(scope="session")
def sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    cli.Braggart(folder)("simulate", "frames", "--detector", "pilatus300k", "--frames", 6)
    return folder / "frames"


@pytest.fixture(scope="session")
def stack(sweep):
    return braggart.open(sweep)[:]
