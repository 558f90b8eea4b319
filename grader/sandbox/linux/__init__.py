"""Confinement on Linux: namespaces, Landlock and seccomp."""
