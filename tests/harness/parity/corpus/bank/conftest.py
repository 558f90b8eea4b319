import pytest
from bank import Account


@pytest.fixture(scope="session")
def vault():
    return Account(1000)


@pytest.fixture(params=[0, 5])
def account(request):
    made = Account(request.param)
    yield made
    assert made.balance >= -10
