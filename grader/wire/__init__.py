"""The protocol between a test and a submission.

Both the test process and the sandboxed child load this package, so it may import nothing but the
standard library. The test process is the *trusted side*: to it, every message is untrusted input.

A value is passed in one of three ways:

- An immutable value is copied (`scalars.py`).
- A builtin container is copied and then *synchronised*: each message carries the changes that were
  made to it (`containers.py`). `libraries/` does the same for the likes of NumPy's arrays.
- Any other object stays where it is, and the other side gets a proxy (`proxies.py`).

Start with `peer.py`, the request loop, and go on to `encoding.py` and `decoding.py`.

The bytes of a message are a released format: kits store a digest of them, and the Java child
writes them too.
"""
