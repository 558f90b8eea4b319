import os
import urllib.parse

print(os.path.exists("script.py"), urllib.parse.quote("a b"))
