"""Results as sections of blocks, and the renderers that need no Streamlit."""
