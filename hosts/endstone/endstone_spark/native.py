"""Where the probe and the recorder are run from."""

import shutil
from pathlib import Path

PACKAGED = Path(__file__).absolute().parent / "native"


def native_folder(data_folder: Path) -> Path:
    """Endstone deletes this package at each reload, which Windows refuses while a file in it runs.

    So that system's wheel names a folder to copy them to.
    """
    marker = PACKAGED / "copy-as"
    if not marker.exists():
        return PACKAGED
    copy = data_folder.absolute() / "native" / marker.read_text().strip()
    for file in PACKAGED.glob("*/*"):
        target = copy / file.relative_to(PACKAGED)
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            Path(shutil.copy(file, copy / "partial")).replace(target)
    for earlier in set(copy.parent.iterdir()) - {copy}:
        shutil.rmtree(earlier, ignore_errors=True)  # one that is still loaded goes at the next start
    return copy
