import pytest
from marking_classes import Class, Client

import grader


@pytest.fixture(scope="session")
def graded(tmp_path_factory):
    """The class after its first `batch`. No test may change it."""
    return Class(tmp_path_factory.mktemp("graded")).create()


@pytest.fixture
def course(graded, tmp_path):
    return graded.copy_to(tmp_path)


@pytest.fixture
def serve():
    """A function that starts a marking server on a class folder, and returns it with a client."""
    servers = []

    def start(folder, marker="ann"):
        servers.append(grader.mark(folder, marker=marker, port=0, browser=False))
        return servers[-1], Client(servers[-1].url)

    yield start
    for server in servers:
        server.close()
