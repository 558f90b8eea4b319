"""The sandbox on Linux.

Start reading at `backend.py`, which runs in the supervisor. It asks the zygote (`zygote.py`) to
fork each child, and the child then confines itself (`confinement.py`).

A child gets each of these layers that the machine offers. They overlap on purpose.

- limits: caps on memory, file size and open files.
- no-privileges: no capabilities, and no way to regain them.
- landlock: an allow-list of files (`landlock.py`).
- seccomp: no sockets, no new processes, and no reach into other processes (`seccomp.py`).
- uid: a user ID that owns nothing else. Only root can give one.
- mount: a private file tree (`mounts.py`). Only root can build one.
"""
