import importlib
from unittest import mock


def start(module, typed):
    with mock.patch("builtins.input", return_value=typed):
        return importlib.import_module(module)
