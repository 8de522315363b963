"""The pytest plugin. This entry point imports the rest only once pytest will not rewrite it."""

import pytest

from ._pytest_compat import stop_rewriting


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    stop_rewriting(pluginmanager, "pytest_llmmath")
    from . import main, selection

    pluginmanager.register(main, "llmmath-main")
    pluginmanager.register(selection, "llmmath-selection")
