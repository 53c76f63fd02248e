import pytest
from dating.chronicle import chronicle

from wordtide import Dater


@pytest.fixture(scope="session")
def reference():
    return chronicle(800)


@pytest.fixture(scope="session")
def unseen():
    return chronicle(500, seed=1)


@pytest.fixture(scope="session")
def dater(reference):
    return Dater(by="decade").fit(reference)


@pytest.fixture(scope="session")
def model(dater, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "chronicle.wordtide"
    dater.save(path)
    return path
