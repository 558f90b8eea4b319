import unittest

try:
    from bank.accounts import Account, InsufficientFunds
except ImportError as error:
    raise ImportError("bank.accounts must define Account and InsufficientFunds") from error


class AccountTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.shared = Account(7)

    def setUp(self):
        self.account = Account(20)
        self.addCleanup(self.account.deposit, 0)

    def test_shared(self):
        self.shared.deposit(1)
        self.assertEqual(8, self.shared.balance)

    def test_shared_again(self):
        self.shared.deposit(2)
        self.assertAlmostEqual(self.shared.balance, 9.0)

    def test_subtests(self):
        for amount, left in ((1, 19), (29, -10), (0, -10)):
            with self.subTest(amount=amount):
                self.account.withdraw(amount)
                self.assertEqual(self.account.balance, left)

    def test_raises(self):
        with self.assertLogs("bank", "ERROR"), self.assertRaisesRegex(InsufficientFunds, "31") as caught:
            self.account.withdraw(31)
        self.assertEqual(caught.exception.args, (31,))
        self.assertRaises(TypeError, self.account.deposit, "1")

    def test_assertions(self):
        self.account.deposit(1)
        self.assertListEqual(self.account.history, [("deposit", 1)])
        self.assertCountEqual([self.account, self.shared], [self.shared, self.account])
        self.assertIsInstance(self.account, Account)
        self.assertNotEqual(self.account, None)
        self.assertDictEqual(vars(Account()), {"number": 3, "balance": 0, "history": []})

    @unittest.skip("not this year")
    def test_skipped(self):
        self.fail()

    @unittest.expectedFailure
    def test_expected_failure(self):
        self.assertEqual(self.account.balance, 0)
