"""How a Java name is spelled in a suite, which is written in Python."""

import re


def snake_case(name: str) -> str:
    """`PowerSet` is `power_set`, and `toHTMLText` is `to_html_text`."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()
