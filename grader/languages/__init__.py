"""One folder per language. `interface.language_named` is the only way in.

This file stays empty of imports, because the confined child loads it.
"""
