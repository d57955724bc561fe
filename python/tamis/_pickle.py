"""A pickled contract carries its files, since a worker on another machine has none of them."""

import contextlib
import tempfile
from pathlib import Path
from typing import Any

from tamis._tamis import Contract, Error


def reduce(maker: str, arguments: tuple[Any, ...], options: dict[str, Any], files: list[Path], fingerprint: str) -> Any:
    try:
        contents = {file: file.read_bytes() for file in files}
    except OSError as cause:
        raise Error(f"the contract cannot be pickled, as one of its files has gone: {cause}") from cause
    return restore, (maker, arguments, options, contents, fingerprint)


def restore(
    maker: str, arguments: tuple[Any, ...], options: dict[str, Any], contents: dict[Path, bytes], fingerprint: str
) -> Contract:
    def make(arguments: tuple[Any, ...]) -> Contract:
        contract: Contract = getattr(Contract, maker)(*arguments, **options)
        if contents and contract.fingerprint != fingerprint:
            raise Error("the contract's files changed between its loading and its pickling: load it again")
        return contract

    if not contents:
        return make(arguments)
    with contextlib.suppress(Error):
        return make(arguments)
    with tempfile.TemporaryDirectory() as folder:

        def moved(path: Path) -> Path:
            (path := Path(folder, *path.parts[1:])).parent.mkdir(parents=True, exist_ok=True)
            return path

        for file, content in contents.items():
            moved(file).write_bytes(content)
        return make(tuple(moved(argument) if isinstance(argument, Path) else argument for argument in arguments))
