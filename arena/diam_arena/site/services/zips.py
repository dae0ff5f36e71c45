"""Small downloads, made in memory."""

import io
import zipfile
from collections.abc import Mapping


def zipped(folder: str, files: Mapping[str, bytes]) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(f"{folder}/{name}", content)
    return data.getvalue()
