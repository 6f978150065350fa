"""One record for a model and all that its owner has said about it."""
