import pytest

from tests.review.hub import Hub


@pytest.fixture
def hub(ask):
    with Hub(ask) as running:
        yield running
