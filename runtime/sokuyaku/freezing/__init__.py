"""Tells PyInstaller what it cannot see in the imports."""

from pathlib import Path


def hook_folders() -> list[str]:
    return [str(Path(__file__).parent)]
