"""Finds the tests that watch or limit their own process, while the reference runs.

The submission runs in another process. So a tracer, an alarm or a CPU clock in the test's process
misses it, and such a test would pass everybody. Its suite needs `isolation = "shared"`.

No library is known here by name. `hooks.py` looks at what is installed in the process,
`low_level_calls.py` hears of the calls on which every library must build, and `module_reads.py` of
each look at `sys.modules`.

Start reading at `detector.py`.
"""
