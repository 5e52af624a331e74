import pickle
import re
import warnings
from base64 import b64decode
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import ExifTags, Image, ImageCms

from skviews._io.picture_files import read_image, read_picture
from skviews._io.pillow_images import from_pillow, without_warnings
from skviews._io.sources import PictureList, open_pictures

rng = np.random.default_rng(0)
PALETTE = rng.integers(256, size=(16, 3), dtype=np.uint8)
INDICES = rng.integers(16, size=(24, 40), dtype=np.uint8)
COLOUR = PALETTE[INDICES]
GREY = COLOUR[..., 0]
IS_SHOWN = INDICES != 3
ALPHA = IS_SHOWN * np.uint8(255)

# 96 x 64 pixels, red on the left and blue on the right. pi-heif has no encoder.
RED_AND_BLUE_HEIC = """
AAAAHGZ0eXBoZWljAAAAAG1pZjFoZWljbWlhZgAAAVZtZXRhAAAAAAAAACFoZGxyAAAAAAAAAABwaWN0AAAAAAAA
AAAAAAAAAAAAACJpbG9jAAAAAERAAAEAAQAAAAABegABAAAAAAAAAHcAAAAjaWluZgAAAAAAAQAAABVpbmZlAgAA
AAABAABodmMxAAAAAA5waXRtAAAAAAABAAAA1mlwcnAAAAC3aXBjbwAAAHhodmNDAQNwAAAAkAAAAAAAHvAA/P34
+AAADwNgAAEAGEABDAH//wNwAAADAJAAAAMAAAMAHroCQGEAAQArQgEBA3AAAAMAkAAAAwAAAwAeoDCBBZbqSSmu
bgIaDAgAAAMAyAAAAwAIQGIAAQAHRAHBcrAiQAAAABNjb2xybmNseAABAA0ABoAAAAAUaXNwZQAAAAAAAABgAAAA
QAAAABBwaXhpAAAAAAMICAgAAAAXaXBtYQAAAAAAAAABAAEEgQIDBAAAAH9tZGF0AAAAcygBrxOAeSUTVEf//rxg
7/5bBn/zQMlkKp/+OFT79uWr/1mDg8Iw4cvs9/g/MvE0g4GP/TY+43nvG0J5jYvKDD1Ce3VAWYWQ/7kWhEkjhnDa
Zjt6cAN7kJIrZ22KcYVDqg23LI5OZVOAkdvJ6PdVHBh6wXI=
"""

# How a camera stores an upright picture under each EXIF orientation.
STORED = {
    1: lambda upright: upright,
    2: np.fliplr,
    3: lambda upright: np.rot90(upright, 2),
    4: np.flipud,
    5: lambda upright: upright.swapaxes(0, 1),
    6: np.rot90,
    7: lambda upright: np.rot90(upright, 2).swapaxes(0, 1),
    8: lambda upright: np.rot90(upright, -1),
}


@pytest.fixture
def save(tmp_path):
    def save(image, name, **options):
        if isinstance(image, np.ndarray):
            image = Image.fromarray(image)
        image.save(tmp_path / name, **options)
        return tmp_path / name

    return save


def with_palette(palette):
    image = Image.fromarray(INDICES)
    image.putpalette(palette.tobytes())
    return image


def exif(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags


def primaries_swapped():
    """Give the profile of sRGB, with its red and blue exchanged."""
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = {b"rXYZ": b"bXYZ", b"bXYZ": b"rXYZ"}
    return re.sub(b"[rb]XYZ", lambda tag: swapped[tag[0]], srgb)


def sent_to_a_worker(image):
    return pickle.loads(pickle.dumps(PictureList([image])))[0]


def ramps(height, width):
    y, x = np.indices((height, width)) + 0.5
    channels = [x / width, y / height, 1 - x / width]
    return np.rint(np.dstack(channels) * 255).astype(np.uint8)


@pytest.mark.parametrize("pixels", [GREY, COLOUR], ids=["grey", "colour"])
@pytest.mark.parametrize("suffix", ["png", "PNG", "tif", "webp", "bmp", "gif", "ppm"])
def test_lossless_formats(save, pixels, suffix):
    picture = read_image(save(pixels, f"é a.{suffix}", lossless=True))
    assert_array_equal(picture, pixels, strict=True)
    assert picture.flags.writeable


@pytest.mark.parametrize(
    ("image", "name", "expected"),
    [
        (GREY * np.uint16(257), "16-bit.png", GREY),
        (GREY * np.uint16(257), "16-bit.tif", GREY),
        (GREY * np.uint16(257), "16-bit.pgm", GREY),
        ((GREY * np.uint16(257)).astype(">u2"), "big-endian.tif", GREY),
        (GREY // 255 * np.uint16(257) + 257, "dark.png", GREY // 255 + 1),
        (GREY / np.float32(255), "float.tif", GREY),
        (GREY.astype(np.int32), "int.tif", GREY),
        (IS_SHOWN, "1-bit.png", ALPHA),
        (IS_SHOWN, "1-bit.tif", ALPHA),
        (with_palette(PALETTE), "palette.png", COLOUR),
        (with_palette(PALETTE[:, [0, 0, 0]]), "grey-palette.png", GREY),
        (Image.fromarray(COLOUR).convert("CMYK"), "cmyk.tif", COLOUR),
        (Image.fromarray(COLOUR).convert("RGBA"), "opaque.png", COLOUR),
        (Image.fromarray(GREY).convert("LA"), "opaque-grey.png", GREY),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_pixel_modes(save, image, name, expected):
    assert_array_equal(read_image(save(image, name)), expected, strict=True)


def test_cmyk_jpeg_is_not_inverted(save):
    path = save(Image.fromarray(COLOUR).convert("CMYK"), "print.jpg", quality=100)
    assert_allclose(read_image(path), COLOUR.astype(int), atol=3)


@pytest.mark.parametrize(
    ("image", "name", "key", "paint"),
    [
        (np.dstack([COLOUR, ALPHA]), "rgba.png", None, COLOUR),
        (np.dstack([COLOUR, ALPHA]), "rgba.tif", None, COLOUR),
        (np.dstack([COLOUR, ALPHA]), "rgba.webp", None, COLOUR),
        (np.dstack([GREY, ALPHA]), "la.png", None, GREY),
        (with_palette(PALETTE), "palette.png", 3, COLOUR),
        (with_palette(PALETTE), "palette.gif", 3, COLOUR),
        (COLOUR, "key.png", tuple(PALETTE[3].tolist()), COLOUR),
        (GREY, "grey-key.png", int(PALETTE[3, 0]), GREY),
        (GREY * np.uint16(257), "16-bit-key.png", int(PALETTE[3, 0]) * 257, GREY),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_transparency_is_kept_and_hidden_colour_dropped(save, image, name, key, paint):
    options = {"lossless": True} if key is None else {"transparency": key}
    expected = np.zeros((*GREY.shape, 4), np.uint8)
    expected[IS_SHOWN, :3] = np.atleast_3d(paint)[IS_SHOWN]
    expected[IS_SHOWN, 3] = 255
    assert_array_equal(read_image(save(image, name, **options)), expected, strict=True)


def test_hidden_colour_does_not_bleed_into_a_reduced_picture(save):
    repainted = np.where(IS_SHOWN[..., None], COLOUR, 255 - COLOUR)
    first = save(np.dstack([COLOUR, ALPHA]), "first.png")
    second = save(np.dstack([repainted, ALPHA]), "second.png")
    assert_array_equal(read_image(first, max_side=9), read_image(second, max_side=9))


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("suffix", ["png", "tif", "webp", "jpg"])
@pytest.mark.parametrize("pixels", [GREY, COLOUR], ids=["grey", "colour"])
def test_exif_orientation(save, pixels, orientation, suffix):
    options = {"quality": 100, "subsampling": 0} if suffix == "jpg" else {}
    stored = STORED[orientation](pixels)
    path = save(stored, f"a.{suffix}", exif=exif(orientation), lossless=True, **options)
    picture, size, _ = read_picture(path)
    assert size == (24, 40)
    assert_allclose(picture, pixels.astype(int), atol=4 if suffix == "jpg" else 0)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
@pytest.mark.parametrize("block", [exif(1).tobytes()[:-9], b"Exif\0\0not a table"])
def test_damaged_exif_does_not_stop_a_sound_photo(save, block, suffix):
    broken = save(COLOUR, f"broken.{suffix}", exif=block, dpi=(72, 72))
    clean = read_image(save(COLOUR, f"clean.{suffix}"))
    assert_array_equal(read_image(broken), clean)
    with Image.open(broken) as image:
        assert_array_equal(PictureList([image])[0], clean)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif"])
@pytest.mark.parametrize("turn", [1, 3, 6])
def test_an_opened_image_is_the_same_as_its_path(save, suffix, turn):
    profile = primaries_swapped()
    path = save(COLOUR, f"a.{suffix}", exif=exif(turn), icc_profile=profile)
    with Image.open(path) as first, Image.open(path) as second:
        by_path, opened = map(PictureList([path, first]).read, [0, 1])
        assert_array_equal(sent_to_a_worker(first), by_path.pixels, strict=True)
        assert_array_equal(opened.pixels, by_path.pixels, strict=True)
        assert_array_equal(from_pillow(second), by_path.pixels, strict=True)
    assert opened.shape == by_path.shape == ((40, 24) if turn == 6 else (24, 40))


def test_a_damaged_opened_image_is_named(save):
    path = save(COLOUR, "cut.jpg", quality=100)
    path.write_bytes(path.read_bytes()[:-300])
    with Image.open(path) as image, pytest.raises(ValueError, match=r"X\[0\].*trunc"):
        open_pictures(None, [image], reset=False).read(0)


@pytest.mark.parametrize(("millimetres", "pixels"), [(27, 1125), (0, None)])
def test_focal_length_is_in_pixels_of_the_full_picture(save, millimetres, pixels):
    tags = exif(6)
    tags.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = millimetres
    path = save(Image.new("L", (1500, 1000)), "a.jpg", exif=tags)
    with Image.open(path) as image:
        for picture in map(PictureList([path, image]).read, [0, 1]):
            assert picture.pixels.shape == (1024, 683, 1)
            assert picture.shape == (1500, 1000)
            assert picture.focal_length == pytest.approx(pixels)


@pytest.mark.parametrize("pixels", [COLOUR, np.dstack([COLOUR, ALPHA | 128])])
@pytest.mark.parametrize("is_sound", [True, False])
def test_a_sound_colour_profile_is_applied(save, pixels, is_sound):
    profile = primaries_swapped() if is_sound else b"no profile"
    expected = pixels.astype(int)
    expected[..., :3] = COLOUR[..., ::-1] if is_sound else COLOUR
    path = save(pixels, "a.png", icc_profile=profile)
    assert_allclose(read_image(path), expected, atol=1)


def test_heic_reads_in_a_fresh_worker(tmp_path):
    (tmp_path / "IMG.HEIC").write_bytes(b64decode(RED_AND_BLUE_HEIC))
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        picture = pool.submit(read_image, tmp_path / "IMG.HEIC").result()
    assert picture.shape == (64, 96, 3)
    assert_allclose(picture[32, [20, 76]], [[255, 0, 0], [0, 0, 255]], atol=6)


def test_display_p3_that_a_heic_names_by_number(tmp_path):
    heic = b64decode(RED_AND_BLUE_HEIC).replace(b"nclx\0\1", b"nclx\0\x0c")
    (tmp_path / "a.heic").write_bytes(heic)
    with Image.open(tmp_path / "a.heic") as image:
        orange = image.copy()
    orange.paste((200, 100, 50), (0, 0, 9, 9))
    assert_allclose(from_pillow(orange)[0, 0], [215, 93, 31], atol=1)


def test_phone_photo_is_reduced_upright(save):
    stored = Image.fromarray(np.rot90(ramps(1024, 768))).resize((4032, 3024))
    picture, size, _ = read_picture(save(stored, "IMG.JPG", exif=exif(6)))
    assert size == (4032, 3024)
    assert_allclose(picture, ramps(1024, 768).astype(int), atol=5)


@pytest.mark.parametrize("seed", range(10))
def test_reduction_keeps_the_whole_frame(save, seed):
    rng = np.random.default_rng(seed)
    height, width = rng.integers(100, 400, size=2).tolist()
    max_side = rng.integers(20, 450)
    path = save(ramps(height, width), rng.choice(["a.png", "a.jpg"]), quality=98)
    picture, size, _ = read_picture(path, max_side=max_side)
    scale = min(1, max_side / max(height, width))
    assert size == (height, width)
    assert_allclose(picture.shape[:2], np.multiply(size, scale), atol=0.5)
    assert np.abs(picture - ramps(*picture.shape[:2]).astype(int)).mean() < 2


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "webp", "bmp", "gif"])
@pytest.mark.parametrize("kept", [0, 0.02, 0.6])
def test_truncated_file_is_named(save, suffix, kept):
    path = save(COLOUR, f"cut.{suffix}")
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(ValueError, match=f"cut.{suffix}"):
        read_image(path)


def test_no_changed_byte_of_a_png_is_misread(save):
    path = save(COLOUR[:6, :6], "changed.png")
    clean = path.read_bytes()
    for place in range(len(clean) - 12):  # The last chunk only marks the end.
        path.write_bytes(clean[:place] + bytes([clean[place] ^ 4]) + clean[place + 1 :])
        with pytest.raises(ValueError, match=r"changed\.png"):
            read_image(path)


@pytest.mark.parametrize("side", [11_000, 20_000])
def test_pixel_limit_is_checked_before_decoding(tmp_path, side):
    path = tmp_path / "huge.pgm"
    path.write_text(f"P5 {side} {side} 255\n")
    with pytest.raises(ValueError, match=r"huge\.pgm.*120,000,000 pixels"):
        read_image(path)


@pytest.mark.parametrize(
    "pixels", [GREY, COLOUR, np.dstack([COLOUR, ALPHA | 128])], ids=["L", "RGB", "RGBA"]
)
@pytest.mark.parametrize(
    ("dtype", "white", "options"),
    [
        ("f2", 1, {}),
        ("f4", 1, {"compression": "lzw", "predictor": True}),
        (">f8", 1, {}),
        ("u2", 65535, {"compression": "lzw", "tile": (16, 16)}),
    ],
)
def test_deep_tiff(tmp_path, pixels, dtype, white, options):
    stored = np.rot90(pixels * (white / 255)).astype(dtype)
    kind = "rgb" if pixels.ndim == 3 else "minisblack"
    turned = [(ExifTags.Base.Orientation, "H", 1, 6)]
    path = tmp_path / "scan.tif"
    tifffile.imwrite(path, stored, photometric=kind, extratags=turned, **options)
    assert_array_equal(read_image(path), pixels, strict=True)


def test_packed_12_bit_tiff(tmp_path):
    path = tmp_path / "scan.tif"
    levels = np.rint(GREY * (4095 / 255)).astype(">u2")
    bits = np.unpackbits(levels.view(np.uint8)).reshape(-1, 16)[:, 4:]
    tifffile.imwrite(path, np.packbits(bits).reshape(len(GREY), -1))
    with tifffile.TiffFile(path, mode="r+") as tiff:
        tiff.pages.first.tags["BitsPerSample"].overwrite(12)
        tiff.pages.first.tags["ImageWidth"].overwrite(GREY.shape[1])
    assert_array_equal(read_image(path), GREY, strict=True)
    with Image.open(path) as image:
        assert_array_equal(sent_to_a_worker(image)[..., 0], GREY, strict=True)
        assert_array_equal(PictureList([image])[0][..., 0], GREY, strict=True)


@pytest.mark.parametrize(
    ("stored", "layout", "shown"),
    [
        (
            np.moveaxis(COLOUR, 2, 0),
            {"photometric": "rgb", "planarconfig": "separate"},
            COLOUR,
        ),
        (255 - GREY, {"photometric": "miniswhite"}, GREY),
    ],
)
def test_tiff_that_pillow_misreads_needs_its_path(tmp_path, stored, layout, shown):
    path = tmp_path / "scan.tif"
    tifffile.imwrite(path, stored * np.uint16(257), **layout)
    assert_array_equal(read_image(path), shown, strict=True)
    with Image.open(path) as image, pytest.raises(ValueError, match="Pass the path"):
        from_pillow(image)


def test_deep_tiff_over_the_pixel_limit_is_not_decoded(tmp_path):
    tifffile.imwrite(tmp_path / "huge.tif", shape=(12_000, 12_000), dtype="f2")
    with pytest.raises(ValueError, match=r"huge\.tif.*120,000,000 pixels"):
        read_image(tmp_path / "huge.tif")


def test_floats_of_unknown_scale_are_refused(save):
    with pytest.raises(ValueError, match=r"depth\.tif.*floats in 0\.\.1"):
        read_image(save(GREY * np.float32(10), "depth.tif"))


def test_other_formats_are_refused_whatever_their_suffix(save):
    with pytest.raises(ValueError, match=r"drawing\.png.*not PNG, JPEG"):
        read_image(save(COLOUR, "drawing.png", format="PCX"))


def test_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        read_image(tmp_path / "absent.png")


@pytest.mark.parametrize("max_side", [0, 1.5, "big"])
def test_bad_max_side(save, max_side):
    with pytest.raises(ValueError, match="max_side"):
        read_image(save(GREY, "a.png"), max_side=max_side)


def test_pillow_is_silenced_only_in_the_thread_that_reads_and_only_meanwhile():
    with warnings.catch_warnings(record=True, action="always") as caught:
        with without_warnings(), ThreadPoolExecutor(1) as pool:
            warnings.warn("while reading", stacklevel=1)
            pool.submit(warnings.warn, "elsewhere").result()
        warnings.warn("afterwards", stacklevel=1)
    assert [str(each.message) for each in caught] == ["elsewhere", "afterwards"]
