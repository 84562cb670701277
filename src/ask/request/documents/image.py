"""An image that every vendor takes as it is, so that none has to change it and all seats see the same."""

import io
import warnings

from PIL import ExifTags, ImageOps
from PIL import Image as Pillow

from ask.records.image import Image, MediaType
from ask.records.limits import MAX_IMAGE_PIXELS
from ask.request.documents.content import Content, Unreadable

_READ = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
_SENT: dict[str | None, MediaType] = {"PNG": "image/png", "JPEG": "image/jpeg", "WEBP": "image/webp"}
# Past these, some vendors refuse an image, and the agent CLIs shrink it themselves.
_LONGEST_SIDE = 2000
_MOST_BYTES = 3_500_000
_TOO_LARGE = f"is past the limit of {MAX_IMAGE_PIXELS // 10**6} million pixels for an image. Crop it, or scale it down."


def read(data: bytes) -> Content:
    try:
        with warnings.catch_warnings(action="ignore"), Pillow.open(io.BytesIO(data), formats=_READ) as picture:
            if picture.width * picture.height <= MAX_IMAGE_PIXELS:
                return _content(picture, data)
    except Pillow.DecompressionBombError as error:
        raise Unreadable(_TOO_LARGE) from error
    except Exception as error:  # each of Pillow's decoders has errors of its own
        raise Unreadable("is damaged, or is not an image that ask can read. Save it as PNG or JPEG.") from error
    raise Unreadable(_TOO_LARGE)


def _content(picture: Pillow.Image, data: bytes) -> Content:
    # A camera's MPO file has a second, small copy of the same picture.
    has_frames = picture.format != "MPO" and getattr(picture, "is_animated", False)
    losses = ["has several frames or pages, and only the first is sent."] if has_frames else []
    picture.load()
    width, height = picture.size
    exif = picture.getexif()
    # Some vendors ignore the note that turns a photo upright, and none needs to know where it was taken.
    has_notes = exif.get(ExifTags.Base.Orientation, 1) != 1 or ExifTags.IFD.GPSInfo in exif
    fits = max(width, height) <= _LONGEST_SIDE and len(data) <= _MOST_BYTES
    if picture.format in _SENT and fits and not (has_frames or has_notes or picture.mode == "CMYK"):
        image = Image(media_type=_SENT[picture.format], width=width, height=height, data=data)
    else:
        image = _drawn_again(picture)
    if max(width, height) > 2 * _LONGEST_SIDE:
        losses.append(f"is scaled down from {width} × {height} pixels. If it has small text, attach it in parts.")
    return Content(image=image, sent_as=f"an image of {image.width} × {image.height} pixels", losses=losses)


def _drawn_again(original: Pillow.Image) -> Image:
    is_photo = original.format in ("JPEG", "MPO", "AVIF")
    if original.mode.startswith("I;16"):  # converting would clip its greys to white
        original = original.point(lambda grey: grey / 256)
    picture = original.convert("RGBA" if original.has_transparency_data else "RGB")
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE), Pillow.Resampling.LANCZOS)
    ImageOps.exif_transpose(picture, in_place=True)
    picture.info.clear()
    if not is_photo and len(data := _saved(picture, "PNG")) <= _MOST_BYTES:
        return Image(media_type="image/png", width=picture.width, height=picture.height, data=data)
    opaque = Pillow.new("RGB", picture.size, "white")
    opaque.paste(picture, mask=picture if picture.mode == "RGBA" else None)
    return Image(media_type="image/jpeg", width=picture.width, height=picture.height, data=_saved(opaque, "JPEG"))


def _saved(picture: Pillow.Image, kind: str) -> bytes:
    picture.save(file := io.BytesIO(), kind, quality=85)
    return file.getvalue()
