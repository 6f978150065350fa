import pytest

from fairexplain.recourse import clock


@pytest.fixture
def stopped_clock(monkeypatch):
    """Only budgets end a search, so that a busy machine changes no answer."""
    monkeypatch.setattr(clock, "monotonic", lambda: 0.0)
