"""Documents and images to attach.

LibreOffice 7.4 wrote the files in DOCUMENTS. Both reports have two columns, a table with an empty cell, a footnote and
a picture, and the Word file also has a tracked change and a comment.
"""

import base64
import io
import json
import re
import zlib
from contextlib import suppress

from PIL import Image

from tests.support.user import ROOT

DOCUMENTS = ROOT / "tests/data/documents"


def picture(kind="PNG", size=(320, 200), colour="navy", **options):
    Image.new("RGB", size, colour).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def images_in(got):
    """The bytes of each image in a request, whatever its wire."""
    found = re.findall(r'(?:;base64,|"data": ")([\w+/=]+)"', json.dumps(got.body))
    return [base64.b64decode(each, validate=True) for each in found]


def holders(word, folder):
    """The files under a folder that have the word in their name or their bytes. Git's loose objects are unpacked."""

    def content(path):
        data = path.read_bytes()
        with suppress(zlib.error):
            return zlib.decompress(data)
        return data

    paths = sorted(path for path in folder.rglob("*") if not path.is_symlink())
    return [path for path in paths if word in path.name or (path.is_file() and word.encode() in content(path))]
