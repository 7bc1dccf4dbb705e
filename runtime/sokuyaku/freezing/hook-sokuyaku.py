"""The built-in model, the language detector's, and the modules that are imported by name."""

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

datas = [
    entry for package in ("sokuyaku", "py3langid", "unicode_rbnf", "chardet") for entry in collect_data_files(package)
]
hiddenimports = [
    "sokuyaku.translator",
    "sokuyaku.checks",
    *collect_submodules("sokuyaku.documents"),
    *collect_submodules("chardet"),
]
