"""Moving a chain's files to and from the disk."""

from pathlib import Path

from judge.chain import Files


def write_files(folder: Path, files: Files) -> None:
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())


def read_files(folder: Path) -> Files:
    paths = (path for path in folder.rglob("*") if path.is_file() and not path.is_relative_to(folder / ".git"))
    return {path.relative_to(folder).as_posix(): path.read_bytes().decode() for path in paths}
