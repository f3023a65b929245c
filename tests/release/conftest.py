import pytest
from release_support import make_course, run, unzipped


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """A course after `optgrade build` and `optgrade release`. Tests copy what they would change."""
    root = make_course(tmp_path_factory.mktemp("released"))
    run("optgrade", "build", "samples", cwd=root)
    run("optgrade", "release", "samples", cwd=root)
    return root


@pytest.fixture(scope="session")
def bundle(released):
    return unzipped(released / "release/samples/student.zip")


@pytest.fixture(scope="session")
def package(released):
    return unzipped(released / "release/samples/autograder.zip")
