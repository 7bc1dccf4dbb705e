"""Office documents: zipped XML, in which a paragraph is made of runs."""
