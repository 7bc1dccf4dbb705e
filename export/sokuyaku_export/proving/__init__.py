"""Measures a bundle as it is written, so that nothing is assumed of a model that has never been seen."""
