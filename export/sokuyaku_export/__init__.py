"""Turns checkpoints, trained here or imported, into bundles. Needs no torch."""
