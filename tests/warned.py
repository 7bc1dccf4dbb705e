def outcome(translator, text, **options):
    """Without `unsure`, which a made-up score would raise or not as the shipped model happens to be calibrated."""
    result = translator.translate(text, **options)
    return result.text, [warning.code for warning in result.warnings if warning.code != "unsure"]
