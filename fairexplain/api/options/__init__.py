"""One person's options and reasons, from one model or from a panel."""
