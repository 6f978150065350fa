"""Streamlit components and state. The scripts in ``pages/`` put them together."""
