from harness.running import start

PROGRAM = "src.greet"


def test_the_name_is_greeted(capsys):
    start(PROGRAM, "Ann")
    assert capsys.readouterr().out == "Hello, Ann!\n"
