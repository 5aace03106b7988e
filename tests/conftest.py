import gc
import importlib
import os
import pkgutil

import pytest
from hypothesis import HealthCheck, settings

import tosa_ext

# Hypothesis draws on the constants of whichever modules are loaded, so the examples would depend on the test order.
for module in pkgutil.walk_packages(tosa_ext.__path__, "tosa_ext."):
    importlib.import_module(module.name)

# IR is many objects and little garbage, and the default collector would spend much of the suite's time on it.
gc.freeze()
gc.set_threshold(200_000)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"nothing may skip in CI: {report.longrepr}"
    return report
