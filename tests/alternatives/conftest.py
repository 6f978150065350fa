import shutil

import pytest

import fairexplain as fx
from tests.alternatives.planted import READ, ROLES, borrowers, champion


@pytest.fixture(scope="session")
def _searched_once(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("alternatives"), borrowers(6000)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FAIREXPLAIN_HOME", str(folder))
        model = champion(rows, READ)
        saved = fx.open_model(fx.add_model(model, rows, name="In use", sensitive="sex", **ROLES))
        return folder, fx.alternatives(saved, trials=4, tilt=True, workers=1).id


@pytest.fixture
def study(_searched_once, home):
    """A finished search against a saved champion that leans on a needless proxy."""
    folder, key = _searched_once
    shutil.copytree(folder, home, dirs_exist_ok=True)
    return fx.open_study(key)
