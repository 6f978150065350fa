"""What a study's trials say about its search, as tables."""
