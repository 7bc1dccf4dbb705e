"""Prose with markup in it: tags, paired marks and ICU messages."""
