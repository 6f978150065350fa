"""One interface over searched models and those that users bring."""
