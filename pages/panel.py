"""Options that several models agree on, for when the real decision maker cannot be asked."""

from fairexplain.dashboard.widgets import heading

heading("Model panel", "Find the options that hold whichever of several models is right.")
