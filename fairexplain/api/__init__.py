"""The public verbs. They join the engines to the workspace."""
