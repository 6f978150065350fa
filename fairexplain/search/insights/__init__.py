"""What a study's trials say about the search itself."""
