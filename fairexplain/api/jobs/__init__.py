"""Long work in a process of its own: starting, watching and stopping it."""
