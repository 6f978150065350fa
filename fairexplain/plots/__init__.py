"""One function a chart: a table goes in, and a Plotly figure comes out."""
