"""Trains models with PyTorch."""
