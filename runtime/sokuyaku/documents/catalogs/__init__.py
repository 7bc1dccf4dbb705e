"""Catalogues of keyed strings. A format reads and writes entries, and `updating` decides what each one gets."""
