"""One adapter for each library that needs special handling between a test and a submission.

This runs in both the test process and the sandbox. Start with `adapter.py`, the interface. To
support another library, write an adapter and list it in `registry.py`.

Loading an adapter must not import NumPy, pandas or SQLite: they are slow to load, and may not be
installed. An adapter finds its library in `sys.modules` once somebody else has imported it.
"""
