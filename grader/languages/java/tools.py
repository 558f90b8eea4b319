"""What Java needs on a machine."""

from grader.languages.tools import Tool

TOOLS = (
    Tool(
        name="a JDK, version 17 or later",
        probe="javac -version 2>&1 | grep -Eq '^javac (1[7-9]|[2-9][0-9])'",
        # The default JDK of Ubuntu 22.04 is 11.
        packages=("openjdk-17-jdk-headless", "default-jdk-headless"),
    ),
)
