"""Audits: the verb, the evidence that it gathers, and its result."""
