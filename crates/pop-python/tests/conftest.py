import pop_metrics as pop
import pytest
from support import HEAT


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "error")
    config.addinivalue_line("filterwarnings", "ignore::pop_metrics.MeasurementWarning")


@pytest.fixture(scope="session")
def heat():
    return pop.open(HEAT[1])


@pytest.fixture(autouse=True)
def default_settings():
    yield
    pop.configure(jobs=None, memory=None, progress=True)
