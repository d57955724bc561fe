import json
from pathlib import Path

import pytest
import tamis

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def samples():
    return ROOT / "sample-data"


@pytest.fixture(scope="session")
def log(samples):
    return samples / "orders.jsonl"


@pytest.fixture(scope="session")
def contract(samples):
    return tamis.Contract.load(samples / "order.toml")


@pytest.fixture
def records(log):
    return [json.loads(line) for line in log.read_text().splitlines()]
