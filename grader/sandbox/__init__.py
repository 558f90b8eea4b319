"""Starts, confines and supervises untrusted processes. The way in is `launcher.Launcher`."""
