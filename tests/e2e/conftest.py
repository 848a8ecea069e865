import pytest

from daemons import PUBLIC_CIRCUITS, example_circuit
from pairs import Pair
from program_checker import Checker


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Shows the daemons' logs with a failure."""
    report = yield
    for daemons in item.funcargs.values():
        if report.failed and isinstance(daemons, Pair):
            report.sections += [(f"log of {side.folder.name}", side.log()[-3000:]) for side in daemons]
    return report


@pytest.fixture(scope="session")
def pair():
    """A running pair for tests that neither stop nor reconfigure it."""
    with Pair() as daemons:
        yield daemons.start()


@pytest.fixture
def fresh():
    """A pair of the test's own, not yet started."""
    with Pair() as daemons:
        yield daemons


@pytest.fixture
def checker(tmp_path, pair):
    return Checker(tmp_path, pair)


@pytest.fixture(scope="session")
def multiply():
    return example_circuit("multiply", 64)


@pytest.fixture(scope="session")
def multiply_file(multiply, tmp_path_factory):
    path = tmp_path_factory.mktemp("circuits") / "multiply.txt"
    path.write_bytes(multiply)
    return path


@pytest.fixture
def aes():
    path = PUBLIC_CIRCUITS / "bristol-fashion" / "aes_128.txt"
    if not path.exists():
        pytest.skip("the public circuits are not beside the project")
    return path.read_bytes()
