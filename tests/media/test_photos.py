import io
import os
import struct
import zlib
from contextlib import suppress

import cv2
import numpy as np
import pillow_heif
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms
from PIL.ExifTags import GPS, IFD, Base
from support.labelled import sample
from support.models import BLUE, GREEN, RED, paint

from pomoscope.errors import PomoscopeError
from pomoscope.media.folders import walk
from pomoscope.media.lighting import unassessable
from pomoscope.media.photos import photo_orientation, photo_size, read_photo

UPRIGHT = paint((96, 64), [((0, 0, 32, 32), RED), ((64, 0, 96, 32), GREEN), ((0, 32, 32, 64), BLUE)])
# What a camera stores so that each orientation shows as UPRIGHT, from the EXIF standard's table.
STORED = {
    1: UPRIGHT,
    2: UPRIGHT[:, ::-1],
    3: UPRIGHT[::-1, ::-1],
    4: UPRIGHT[::-1],
    5: UPRIGHT.swapaxes(0, 1),
    6: np.rot90(UPRIGHT),
    7: UPRIGHT.swapaxes(0, 1)[::-1, ::-1],
    8: np.rot90(UPRIGHT, -1),
}


def encoded(image=UPRIGHT, kind="JPEG", tags=None, **options):
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    if tags:
        exif = Image.Exif()
        exif.update(tags)
        options["exif"] = exif.tobytes()
    file = io.BytesIO()
    if kind == "HEIF":
        pillow_heif.from_pillow(image).save(file, **options)
    else:
        image.save(file, kind, **options)
    return file.getvalue()


def difference(a, b):
    return np.abs(np.asarray(a, float) - np.asarray(b, float)).mean()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", STORED)
def test_every_orientation_reads_upright(kind, orientation):
    data = encoded(STORED[orientation], kind, {Base.Orientation: orientation})
    photo = read_photo(data)
    assert (photo.width, photo.height) == photo_size(data) == (96, 64)
    assert difference(photo.pixels, UPRIGHT) < 6


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
@pytest.mark.parametrize(("longest", "expected"), [(100, 192), (96, 96), (200, 384), (500, 768), (5000, 768)])
def test_reduced_decoding_keeps_enough_pixels_and_the_full_size(kind, longest, expected):
    photo = read_photo(encoded(STORED[6].repeat(8, 0).repeat(8, 1), kind, {Base.Orientation: 6}), longest)
    assert (photo.width, photo.height) == (768, 512)
    assert longest <= photo.pixels.shape[1] <= expected or photo.pixels.shape[1] == 768 == expected
    assert difference(Image.fromarray(photo.pixels).resize((96, 64)), UPRIGHT) < 6


def test_cmyk_and_palette_colours():
    assert difference(read_photo(encoded(Image.fromarray(UPRIGHT).convert("CMYK"))).pixels, UPRIGHT) < 4
    assert difference(read_photo(encoded(Image.fromarray(UPRIGHT).quantize(), "PNG")).pixels, UPRIGHT) == 0


def test_sixteen_bits_are_scaled_and_twelve_bit_data_is_called_dark():
    photo = read_photo(encoded(np.full((8, 8), 230 * 257, np.uint16), "PNG"))
    assert (photo.pixels == 230).all()
    assert unassessable(photo.pixels) == "grey"
    assert unassessable(read_photo(encoded(np.full((8, 8), 230 * 16, np.uint16), "PNG")).pixels) == "dark"


def test_erased_pixels_become_white():
    rgba = np.dstack([UPRIGHT, np.full((64, 96), 255, np.uint8)])
    assert read_photo(encoded(rgba, "PNG")).notes == []
    rgba[:32, :32, 3] = 0
    photo = read_photo(encoded(rgba, "PNG"))
    assert (photo.pixels[:32, :32] == 255).all()
    assert (photo.pixels[32:] == UPRIGHT[32:]).all()
    assert photo.notes == ["transparent"]


def test_a_colour_profile_is_applied_and_a_broken_one_ignored():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"----").replace(b"bXYZ", b"rXYZ").replace(b"----", b"bXYZ")
    swapped = swapped.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))
    assert difference(read_photo(encoded(kind="PNG", icc_profile=swapped)).pixels, UPRIGHT[..., ::-1]) < 1
    assert difference(read_photo(encoded(kind="PNG", icc_profile=b"nonsense")).pixels, UPRIGHT) == 0


def test_lab_colours():
    lab = ImageCms.profileToProfile(
        Image.fromarray(UPRIGHT), *map(ImageCms.createProfile, ("sRGB", "LAB")), outputMode="LAB"
    )
    assert difference(read_photo(encoded(lab, "TIFF")).pixels, UPRIGHT) < 5
    # Bytes as the TIFF standard has them, without Pillow's own idea of Lab: L 0 to 255, then signed a and b.
    data = encoded(Image.new("LAB", (1, 1)), "TIFF")[:-3] + struct.pack("Bbb", 138, 81, 70)
    assert difference(read_photo(data).pixels, (255, 0, 0)) < 5


@pytest.mark.parametrize("transfer", [16, 18])
def test_hdr_heif_has_the_colours_of_the_scene(transfer):
    leaf = np.array([70, 130, 50])
    to_bt2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    light = to_bt2020 @ ((leaf / 255 + 0.055) / 1.055) ** 2.4
    power = (light * 203 / 10_000) ** 0.1593017578
    pq = ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    signal = pq if transfer == 16 else np.sqrt(3 * 0.265 * light)
    heif = pillow_heif.from_bytes("RGB;16", (64, 64), np.full((64, 64, 3), signal * 65535, np.uint16).tobytes())
    heif.save(file := io.BytesIO(), color_primaries=9, transfer_characteristics=transfer, matrix_coefficients=9)
    assert difference(read_photo(file.getvalue()).pixels, leaf) < 4


def test_later_pages_of_a_tiff_are_not_dropped_but_its_smaller_copies_are():
    page = Image.fromarray(UPRIGHT)
    with pytest.raises(PomoscopeError, match="several pages"):
        read_photo(encoded(page, "TIFF", save_all=True, append_images=[page.rotate(180)]))
    pyramid = encoded(page, "TIFF", save_all=True, append_images=[page.reduce(2), page.reduce(4)])
    assert difference(read_photo(pyramid).pixels, UPRIGHT) == 0


@pytest.mark.parametrize(
    ("name", "tags"), [("a.NEF", {}), ("a.tif", {Base.NewSubfileType: 1}), ("a.jpg", {Base.DNGVersion: b"\1\4\0\0"})]
)
def test_the_thumbnail_of_a_raw_file_is_not_taken_for_the_photo(tmp_path, name, tags):
    (tmp_path / name).write_bytes(data := encoded(kind="TIFF", tiffinfo=tags))
    for source in (tmp_path / name, data):
        with pytest.raises(PomoscopeError, match=f"{name}: a camera raw"):
            read_photo(source, name=name)


def test_grey_and_dark_are_told_from_one_small_leaf():
    noise = np.random.default_rng(0).integers(0, 4, (600, 800, 3), np.uint8)
    assert unassessable(noise + paint((800, 600), [((0, 0, 300, 300), (200, 200, 200))])) == "grey"
    assert unassessable(noise + paint((800, 600), [((0, 0, 4, 4), RED)], (9, 20, 5))) == "dark"
    for ground in ((0, 0, 0), (250, 250, 250)):
        assert unassessable(paint((800, 600), [((0, 0, 30, 20), (60, 85, 55))], ground)) is None


def test_a_motion_photo_is_read_and_left_as_it_was(tmp_path):
    path = tmp_path / "苹果 (1).PNG"  # and its ending is wrong
    path.write_bytes(data := encoded() + b"\0\0\0\x18ftypmp42" + bytes(500))
    assert difference(read_photo(path).pixels, UPRIGHT) < 4
    assert photo_orientation(path) == 1
    assert path.read_bytes() == data
    assert list(tmp_path.iterdir()) == [path]


def gps(lat=(40.0, 32.0, 24.0), lon=(81.0, 16.0, 48.0), refs="NE", **more):
    return {IFD.GPSInfo: {1: refs[0], 2: lat, 3: refs[1], 4: lon, **{GPS[name]: value for name, value in more.items()}}}


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        (gps(), (40.54, 81.28)),
        (gps(refs="SW"), (-40.54, -81.28)),
        (gps(lat=(0.0, 0.0, 0.0), lon=(0.0, 0.0, 0.0)), (None, None)),
        (gps(lat=(140.0, 0.0, 0.0)), (None, None)),
        (gps(GPSStatus="V"), (None, None)),
        (None, (None, None)),
    ],
)
def test_position(tags, expected):
    photo = read_photo(encoded(tags=tags))
    assert (photo.lat, photo.lon) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2026:06:25 09:12:00", "2026-06-25T09:12:00"),
        ("2026-06-25 09:12:00", "2026-06-25T09:12:00"),
        ("0000:00:00 00:00:00", None),
        ("    :  :     :  :  ", None),
    ],
)
def test_time_is_when_it_was_taken_not_edited(text, expected):
    tags = {Base.DateTime: "2030:01:01 00:00:00", IFD.Exif: {Base.DateTimeOriginal: text}}
    assert read_photo(encoded(tags=tags)).taken_at == expected


def png_claiming(width, height):
    data = bytearray(encoded(kind="PNG"))
    struct.pack_into(">II", data, 16, width, height)
    struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    return bytes(data)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n", "not a photo"),
        (encoded()[:-200], "cut off"),
        (encoded()[:100], "cut off"),
        (encoded(kind="PNG")[:-60], "cut off"),
        (encoded(kind="HEIF")[:-60], "cut off"),
        (png_claiming(20_000, 20_000), "250 million"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_named_with_their_cause(tmp_path, data, cause):
    (tmp_path / "a.jpg").write_bytes(data)
    with pytest.raises(PomoscopeError, match=f"a.jpg: .*{cause}"):
        read_photo(tmp_path / "a.jpg")


def test_the_largest_phone_photos_are_within_the_limit():
    assert photo_size(png_claiming(16_320, 12_240)) == (16_320, 12_240)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_without_blocking(tmp_path):
    os.mkfifo(tmp_path / "a.jpg")
    with pytest.raises(PomoscopeError, match="not a file"):
        read_photo(tmp_path / "a.jpg")


TAGGED = [
    encoded(kind=kind, tags={Base.Orientation: 6, IFD.Exif: {Base.DateTimeOriginal: "2026:06:25 09:12:00"}, **gps()})
    for kind in ("JPEG", "PNG", "WEBP", "HEIF")
]


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=400)
@given(st.sampled_from(TAGGED), st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), max_size=6))
def test_damage_gives_a_photo_or_our_own_error(original, edits):
    data = bytearray(original)
    for place, value in edits:
        data[place % len(data)] = value
    with suppress(PomoscopeError):
        assert read_photo(bytes(data), 64).pixels.shape[2] == 3


def reference(path):
    """The picture upright and on white, by other decoders than those under test, but for HEIC."""
    if path.suffix == ".HEIC":
        return np.asarray(pillow_heif.open_heif(path))
    pixels = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    if pixels.shape[2:] != (4,):
        return cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
    shares = pixels / np.iinfo(pixels.dtype).max
    return (255 * (shares[..., 2::-1] * shares[..., 3:] + 1 - shares[..., 3:])).astype(np.uint8)


def test_ordinary_files_look_the_same_to_detect_and_train_as_to_other_decoders(shared):
    pytest.importorskip("torch")
    from pomoscope.training.photo_cache import PhotoCache

    paths = list(walk(shared / "formats"))
    assert len(paths) > 25
    for path in paths:
        photo, expected = read_photo(path, 200), reference(path)
        assert (photo.width, photo.height) == expected.shape[1::-1] == photo_size(path), path
        for pixels in (photo.pixels, PhotoCache(96)(sample(path=path))):
            small = (cv2.resize(each, (8, 8), interpolation=cv2.INTER_AREA) for each in (pixels, expected))
            assert difference(*small) < 8, path


def test_a_closer_look_at_a_heic_needs_no_second_decoding(tmp_path):
    import pillow_heif

    pixels = np.random.default_rng(0).integers(0, 256, (96, 128, 3), np.uint8)
    pillow_heif.from_pillow(Image.fromarray(pixels)).save(path := tmp_path / "a.heic")
    small, half, whole = (read_photo(path, longest) for longest in (32, 64, None))
    path.unlink()
    np.testing.assert_array_equal(small.sharper(64).pixels, half.pixels)
    np.testing.assert_array_equal(small.sharper(64).sharper(128).pixels, whole.pixels)
