"""Keeps from a model what it would spoil: syntax, terms, quantities and capitals."""
