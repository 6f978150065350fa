"""Where the files beside the package are, in a checkout and in an installed wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).parent

#: The folder that holds ``app.py``, ``pages/``, ``data/`` and ``.streamlit/``.
APP_ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
