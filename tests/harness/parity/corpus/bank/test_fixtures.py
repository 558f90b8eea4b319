import bank.accounts
import pytest
from bank import accounts
from bank.rules import limits
from checks import funded


@pytest.fixture(scope="module")
def savings(vault):
    vault.withdraw(100)
    return funded(100)


def test_package():
    assert bank.Account is accounts.Account is bank.accounts.Account
    assert (bank.VERSION, limits.OVERDRAFT, bank.__all__) == ("1", 10, ["Account"])


@pytest.mark.parametrize("attempt", [1, 2])
def test_wider_fixtures(vault, savings, attempt):
    savings.deposit(1)
    assert (vault.balance, savings.balance, savings.number) == (900, 101, 2)


def test_teardown(account):
    try:
        account.withdraw(50)
    except accounts.InsufficientFunds:
        pass


def test_subtests_fixture(subtests):
    for amount in (1, 2):
        with subtests.test(amount=amount):
            assert funded(amount).history == [("deposit", amount)]


def test_patch_in_a_package(monkeypatch):
    monkeypatch.setattr("bank.accounts.OVERDRAFT", 0)
    with pytest.raises(accounts.InsufficientFunds):
        funded(1).withdraw(2)


class TestInAClass:
    seen = []

    def setup_method(self):
        self.account = funded(5)

    @pytest.mark.parametrize("amount", [1, 2])
    def test_state_is_not_shared(self, amount):
        self.seen.append(amount)
        assert not hasattr(self, "used") and self.seen == [amount]
        self.used = True
        self.account.withdraw(amount)
        assert self.account.balance == 5 - amount
