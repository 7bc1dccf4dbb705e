"""Documents of running text. Each format finds its paragraphs, and splices their translations into the source."""
