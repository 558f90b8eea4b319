from .accounts import Account

__all__ = ["Account"]
VERSION = "1"
