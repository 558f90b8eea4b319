"""Starts, confines and supervises the processes that run untrusted code.

Start reading at `launcher.Launcher`. Three kinds of process take part:

- The *supervisor* is the trusted process that owns a `Launcher`. It is the test process or, for
  the Java compiler, the grader.
- A *child* runs untrusted code, and talks to the supervisor over two pipes. Its files lie in a
  `Workdir`: a `code` folder with its program, and a `scratch` folder to work in.
- A *helper* ends the children and removes their files, even if the supervisor is killed. On Linux
  it is the zygote, which also forks the children. Elsewhere it is the janitor.

How a child is started on Linux:

1. `Launcher` makes a `LinuxBackend`, which starts the zygote: a clean interpreter that has never
   seen a test (`interpreter.py`, `boot.py`, `linux/zygote.py`).
2. The zygote finds out once which layers of confinement this machine has
   (`linux/confinement.py`), and which paths a child may read (`paths.py`).
3. For each child, the backend sends the zygote a `ChildSpec` and three pipes (`control.py`), and
   the zygote forks.
4. The new process confines itself. It takes a private file tree and a uid of its own if it is
   root, drops its privileges, enforces Landlock and seccomp, and lowers its resource limits.
5. It reports that it is ready, and only then runs the Python function or the program that it was
   asked for (`entry.py`).
6. The supervisor gets a `Child` (`child.py`), through which it talks to the process, measures it,
   and kills it.

On other systems (`portable/`) each child is a new process under resource limits alone. `probe.py`
tests what the layers really stop, and the results report its answer.

The helpers and the children import this package too, so what they load needs only the standard
library.
"""
