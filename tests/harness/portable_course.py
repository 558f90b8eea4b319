"""A synthetic course whose tests name files and run scripts in ways that differ on Windows."""

FILES = {"tests/data/in.txt": "abc"}
PROGRAMS = {
    "lab.py": """
        import os

        def read(path):
            with open(path) as file:
                return file.read()

        def names(folder):
            return sorted(os.listdir(folder))

        def write(path, text):
            with open(path, "w") as file:
                file.write(text)

        def greet():
            os.system("cls")
            print("hi", input())
    """,
    "prog.py": 'print("hi", input())\n',
}
TESTS = r"""
    import io
    import os
    import subprocess
    import sys
    from pathlib import Path

    from lab import greet, names, read, write

    SCRIPT = [sys.executable, "prog.py"]

    def test_slash():
        assert read("tests/data/in.txt") == "abc"

    def test_join():
        assert read(os.path.join("tests", "data", "in.txt")) == "abc"

    def test_join_from_here():
        assert read(os.path.join(".", "tests/data", "in.txt")) == "abc"

    def test_path():
        assert read(Path("tests/data/in.txt")) == "abc"

    def test_beside_the_test():
        assert read(Path(__file__).parent / "data" / "in.txt") == "abc"

    def test_with_forward_slashes_beside_the_test():
        assert read((Path(__file__).parent / "data/in.txt").as_posix()) == "abc"

    def test_folder():
        assert names(os.path.join("tests", "data")) == ["in.txt"]

    def test_written_file(tmp_path):
        write(tmp_path / "out.txt", "a\nb\n")
        assert (tmp_path / "out.txt").read_text() == "a\nb\n"

    def test_print(capsys, monkeypatch):
        monkeypatch.setattr("sys.stdin", io.StringIO("a\n"))
        greet()
        assert capsys.readouterr().out == "hi a\n"

    def test_script():
        done = subprocess.run(SCRIPT, input="a\n", capture_output=True, text=True)
        assert done.stdout == "hi a\n"

    def test_script_in_bytes():
        done = subprocess.run(SCRIPT, input=b"a\n", capture_output=True)
        assert done.stdout == b"hi a" + os.linesep.encode()

    def test_script_into_a_file(tmp_path):
        with open(tmp_path / "out.txt", "wb") as file:
            subprocess.run(SCRIPT, input=b"a\n", stdout=file)
        assert (tmp_path / "out.txt").read_text() == "hi a\n"
"""
