"""A program to ship with PyInstaller, which takes the built-in model along.

pyinstaller examples/frozen_app.py && dist/frozen_app/frozen_app "私は猫が好きです。"
"""

import sys

from sokuyaku import Translator

with Translator(source="auto", target="en") as translator:
    for argument in sys.argv[1:]:
        if argument.endswith((".txt", ".srt", ".md")):
            translator.translate_file(argument, "translated/" + argument)
        else:
            print(translator.translate(argument))
