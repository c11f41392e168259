import pytest


@pytest.fixture
def stage(tmp_path, monkeypatch):
    """The working folder, in which puppets log their calls."""
    monkeypatch.setenv("STAGE", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "family").mkdir()
    return tmp_path
