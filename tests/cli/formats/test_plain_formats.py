"""SMV, TIFF and NumPy frames."""

import gzip
import io

import numpy as np
import pytest
import tifffile
from cbf_files import HEADER, two_spots
from hdf5_files import frames, intensities
from header_files import ADSC, smv
from pytest import approx


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize(
    "edit",
    [
        str,
        str.lower,
        lambda text: text.replace("\n", "\r\n").replace("=", " = ").replace(";", "", 2),
    ],
)
def test_smv_as_it_is_written(braggart, edit):
    braggart.write("x_1.img", smv(two_spots("<u2"), edit))
    braggart.write("x_2.img.gz", gzip.compress(smv(two_spots(">u2"), edit)))
    braggart.write("x_3.IMG", smv(two_spots("<i4"), edit, TYPE="mad", Data_type="long int"))
    assert braggart.intensities(".", "--min-spot-size", 3) == intensities(0, 0, 0)
    assert braggart.info("x_1.img")["trusted_range"] == [0, 65535]


def test_adsc_has_a_pedestal_a_gain_and_larger_spots(braggart, device):
    pixels = 2 * two_spots("u2") + 40
    pixels[0, :3] = [0, 65535, 39]
    name = braggart.write("x.img", smv(pixels, **ADSC, IMAGE_PEDESTAL=40, GAIN=2))
    assert [row["intensity"] for row in braggart.spots(name, "--device", device)] == ["810.0000"]
    record = braggart.records(name)[0]
    assert (record["valid_pixels"], record["saturated_pixels"]) == (2398, 1)
    assert braggart.info(name)["beam_centre_px"] == approx([30, 20])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (smv(two_spots("u2"))[:-1], "ends after 4799 of 4800 bytes"),
        (smv(two_spots("u2"))[:100], "ends inside its header"),
        (smv(two_spots("u2"), SIZE1=""), "gives no size1"),
        (smv(two_spots("u2"), SIZE1=40000), "past the limit"),
        (smv(two_spots("u2"), TYPE="complex"), "'complex' cannot be read"),
        (npy(frames(1))[:-1], "cut short"),
        (npy(np.zeros(5)), "1 dimensions"),
        (npy(np.zeros((2, 2), complex)), "type '<c16'"),
        (npy(np.asfortranarray(frames(2))), "Fortran order"),
        (b"II*\0\xff\xff\0\0", "TIFF file is damaged"),
        (smv(two_spots("u2"), SIZE3=2), "a stack of 2 frames"),
        (smv(two_spots("u2"), COMPRESSION="PCK"), "compression 'pck'"),
        (b"GIF89a", "not a CBF, HDF5, SMV, TIFF, MRC, EDF or .npy file"),
        (b"\x89PNG", "a PNG picture cannot be read"),
        (b"FORMAT :100", "a Bruker frame (.sfrm) cannot be read; convert"),
        (b"\x80\4N.", "a Python pickle holds no frame"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_file_is_explained(braggart, content, message):
    assert message in braggart("find", braggart.write("x", content), status=1).stderr


def test_bad_smv_number_is_a_warning(braggart):
    name = braggart.write("x.img", smv(two_spots("u2"), DISTANCE="20,5"))
    assert "distance is '20,5'" in braggart("find", name).stderr


def test_npy_of_every_type_and_order(braggart):
    types = ["u1", "i1", ">u2", "i2", "u4", ">i4", "i8", ">u8", "f2", ">f4", "f8"]
    for number, dtype in enumerate(types, 7):
        pixels = two_spots(dtype)
        braggart.write(f"x_{number}.npy", npy(np.asfortranarray(pixels) if number % 2 else pixels))
    assert braggart.intensities(".") == intensities(0) * len(types)
    assert braggart.records("x_#.npy")[0]["image"] == 7


def test_npy_stack(braggart):
    braggart.write("run_7.npy", npy(frames(4, "f4")))
    assert braggart.intensities("run_7.npy", "--images", "2:3") == intensities(1, 2)


def test_rounding_is_to_even_and_wide_values_saturate(braggart):
    pixels = two_spots("f8")
    pixels[8, 5:8] = [90.5, 91.5, 89.49]
    pixels[30, 30] = 1e300
    braggart.write("x.npy", npy(pixels))
    assert braggart.intensities("x.npy", "--float-step", 1)[0] == 810 + 0 + 2 - 1
    assert braggart.spots("x.npy")[0]["intensity"] == "811.4883"  # 0.49 is 125/256
    assert braggart.records("x.npy")[0]["saturated_pixels"] == 1


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"byteorder": ">"},
        {"rowsperstrip": 7, "compression": "zlib"},
        {"tile": (16, 32)},
        {"bigtiff": True},
    ],
    ids=str,
)
def test_tiff_layouts(braggart, options):
    types = ["u1", "i2", "u2", "i4", "u4", "f4", "f8"]
    for number, dtype in enumerate(types):
        tifffile.imwrite(braggart.folder / f"x_{number}.tif", two_spots(dtype), **options)
    assert braggart.intensities("x_#.tif") == intensities(0) * len(types)


def test_tiff_pages_are_frames(braggart):
    tifffile.imwrite(braggart.folder / "x.TIFF", frames(5), photometric="minisblack")
    assert braggart.intensities("x.TIFF") == intensities(*range(5))
    with tifffile.TiffFile(braggart.folder / "x.TIFF") as file:
        last = file.pages[4].offset
    braggart.write("x.TIFF", (braggart.folder / "x.TIFF").read_bytes()[:last])
    assert braggart.intensities("x.TIFF", status=3) == intensities(*range(4))


def test_pilatus_tiff_has_its_header(braggart):
    header = HEADER.format(start=3, width=0.5)
    tifffile.imwrite(braggart.folder / "x.tif", two_spots(), description=header)
    info = braggart.info("x.tif")
    assert [info["beam_centre_px"], info["oscillation_deg"]] == [[30, 20], [3, 0.5]]


def test_tiff_that_cannot_be_used(braggart):
    tifffile.imwrite(braggart.folder / "colour.tif", np.zeros((8, 8, 3), "u1"))
    assert "3 samples per pixel" in braggart("find", "colour.tif", status=1).stderr
    tifffile.imwrite(braggart.folder / "x.tif", two_spots())
    braggart.write("x.tif", (braggart.folder / "x.tif").read_bytes()[:-100])
    assert "cut short" in braggart("find", "x.tif", status=1).stderr


def test_imagej_stack_on_one_page_is_not_taken_for_one_frame(braggart):
    tifffile.imwrite(braggart.folder / "x.tif", frames(3, "u2"), imagej=True, truncate=True)
    assert "3 frames on one TIFF page" in braggart("find", "x.tif", status=1).stderr
    tifffile.imwrite(braggart.folder / "x.tif", frames(3, "u2"), imagej=True)
    assert braggart.intensities("x.tif") == intensities(0, 1, 2)
