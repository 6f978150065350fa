"""ONNX graphs: reading one, tracing its columns, and scoring with onnxruntime.

No module here imports either library before it is used.
"""
