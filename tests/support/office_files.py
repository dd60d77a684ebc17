"""Reading and conversion of Office files."""

import io
import shutil
import subprocess
from zipfile import ZipFile

import pytest


def read_archive_text(content):
    """Return the text of every member of the ZIP archive `content`."""
    with ZipFile(io.BytesIO(content)) as archive:
        return "\n".join(archive.read(name).decode("utf-8", "replace") for name in archive.namelist())


def convert_with_libreoffice(contents, input_extension, output_extension, directory):
    """Convert each file in `contents` with one LibreOffice process, which works in `directory`."""
    executable = shutil.which("soffice") or pytest.skip("the soffice program is not installed")
    input_paths = [directory / f"{index}.{input_extension}" for index in range(len(contents))]
    for path, content in zip(input_paths, contents):
        path.write_bytes(content)
    output_directory = directory / "converted"
    profile_option = f"-env:UserInstallation={(directory / 'profile').as_uri()}"
    arguments = [profile_option, "--headless", "--convert-to", output_extension, "--outdir", output_directory]
    subprocess.run([executable, *arguments, *input_paths], check=True, capture_output=True, timeout=300)
    return [(output_directory / f"{path.stem}.{output_extension}").read_bytes() for path in input_paths]
