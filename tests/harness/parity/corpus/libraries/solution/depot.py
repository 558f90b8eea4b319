import datetime
import decimal
import json
import typing


def store(connection, name):
    connection.execute("INSERT INTO parts VALUES (?)", (name,))
    connection.commit()


def report(logger):
    try:
        return 1 / 0
    except ZeroDivisionError:
        logger.exception("no parts")


def third():
    return decimal.Decimal(1) / 3


def entries(table: typing.Mapping[str, typing.Any], key: typing.Callable[[str], int] = len):
    return table.items()


class Day(datetime.date):
    pass


class Encoder(json.JSONEncoder):
    pass


class Counter:
    def __init__(self):
        import asyncio

        self.count, self._lock = 0, asyncio.Lock()

    async def add(self, pause):
        async with self._lock:
            count = self.count
            await pause()
            self.count = count + 1


if __name__ == "__main__":
    import sys

    print(sys.argv[1:], input())
