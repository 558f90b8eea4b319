import asyncio
import datetime
import decimal
import importlib.util
import json
import logging
import os
import sqlite3
import subprocess
import sys
import typing

import pytest
from depot import Counter, Day, Encoder, entries, report, store, third


@pytest.fixture
def connection():
    connection = sqlite3.connect(":memory:")
    connection.row_factory = sqlite3.Row
    connection.execute("CREATE TABLE parts (name UNIQUE)")
    with connection:
        connection.execute("INSERT INTO parts VALUES ('nut')")
    yield connection
    connection.close()


def test_a_connection_is_shared(connection):
    cursor = connection.cursor()
    store(connection, "bolt")
    connection.rollback()
    assert [row["name"] for row in cursor.execute("SELECT * FROM parts ORDER BY 1")] == ["bolt", "nut"]
    with pytest.raises(sqlite3.IntegrityError), connection:
        store(connection, "nut")


def test_a_logger_is_passed(caplog):
    report(logging.getLogger("depot.test"))
    (record,) = caplog.records
    assert record.funcName == "report" and "ZeroDivisionError" in caplog.text


def test_precision():
    with decimal.localcontext() as context:
        context.prec = 3
        assert str(third()) == "0.333"


def test_views_and_annotations():
    assert entries({"a": []}) == {"a": []}.items()
    assert typing.get_type_hints(entries)["key"] == typing.Callable[[str], int]
    assert entries.__annotations__["table"] == typing.Mapping[str, typing.Any]


def test_library_ancestors():
    assert issubclass(Day, datetime.date) and not issubclass(Day, datetime.datetime)
    assert issubclass(Encoder, json.JSONEncoder) and isinstance(Encoder(), json.JSONEncoder)


def test_coroutines_overlap():
    async def main():
        counter = Counter()
        await asyncio.gather(*(counter.add(lambda: asyncio.sleep(0.001)) for _ in range(3)))
        return counter.count

    assert asyncio.run(main()) == 3


def test_a_coroutine_is_cancelled():
    async def main():
        await asyncio.wait_for(Counter().add(forever), 0.01)

    async def forever():
        await asyncio.Event().wait()

    with pytest.raises(asyncio.TimeoutError):
        asyncio.run(main())


def test_loading_by_path():
    assert os.path.isfile("depot.py")
    spec = importlib.util.spec_from_file_location("theirs", "depot.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    assert issubclass(module.Day, datetime.date)


def test_a_shell_command(tmp_path):
    (tmp_path / "in").write_text("nut\n")
    command = f"{sys.executable} depot.py 'a b' c < {tmp_path / 'in'}"
    assert subprocess.getoutput(command) == "['a b', 'c'] nut"


def test_pipes():
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "depot.py"], stdin=pipe, stdout=pipe) as process:
        process.stdin.write(b"nut\n")
        process.stdin.close()
        assert process.stdout.read() == b"[] nut\n"
