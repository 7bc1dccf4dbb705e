"""Builds ONNX graphs directly: a trace would freeze shapes and could not place fused operators."""
