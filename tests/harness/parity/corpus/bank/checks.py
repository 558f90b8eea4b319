from bank import Account


def funded(amount):
    account = Account()
    account.deposit(amount)
    return account
