import logging

from bank.rules.limits import OVERDRAFT


class InsufficientFunds(Exception):
    pass


class Account:
    opened = 0

    def __init__(self, balance=0):
        Account.opened += 1
        self.number = Account.opened
        self.balance = balance
        self.history = []

    def deposit(self, amount):
        self.balance += amount
        self.history.append(("deposit", amount))

    def withdraw(self, amount):
        if amount > self.balance + OVERDRAFT:
            logging.getLogger("bank").error("refused")
            raise InsufficientFunds(amount)
        self.balance -= amount
