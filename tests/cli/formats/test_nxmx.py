"""What a master file says about its frames."""

import h5py
import numpy as np
import pytest
from hdf5_files import (
    DETECTOR,
    OMEGA,
    axis,
    data_file,
    field,
    frames,
    intensities,
    legacy_master,
    master,
    module,
    packed,
)
from pytest import approx


def test_geometry_follows_the_chain(braggart, write):
    info = braggart.info(write(frames(1)))
    assert [info["format"], info["codec"], info["wavelength_A"]] == ["NXmx", "bitshuffle_lz4", 1]
    assert info["beam_centre_px"] == approx([30, 20])

    def swing(file, detector):
        axis(detector, "transformations/arm", np.pi / 6, [1, 0, 0], units="rad")
        detector["transformations/z"].attrs["depends_on"] = "arm"
        file["entry/instrument/beam/incident_wavelength"].attrs["units"] = "nm"

    info = braggart.info(write(frames(1), swing))
    cos, sin = np.cos(np.pi / 6), np.sin(np.pi / 6)
    assert info["panels"][0]["origin_mm"] == approx([-3, 2 * cos - 20 * sin, -2 * sin - 20 * cos])
    assert info["panels"][0]["slow_axis"] == approx([0, -cos, sin])
    assert [info["distance_mm"], info["wavelength_A"]] == approx([20, 10])


def test_chain_that_dectris_ends_early(braggart, write):
    def change(_, detector):
        detector["module/fast_pixel_direction"].attrs["depends_on"] = "."
        detector["module/module_offset"].attrs["offset"] = [0, 0, 0]
        detector["x_pixel_size"] = detector["y_pixel_size"] = 1e-4
        detector["beam_center_x"], detector["beam_center_y"] = 11, 12

    assert braggart.info(write(frames(1), change))["beam_centre_px"] == approx([11, 12])


@pytest.mark.parametrize(
    ("attribute", "value", "message"),
    [
        ("depends_on", "nowhere", "which is not there"),
        ("depends_on", "z", "circle"),
        ("units", "furlong", "'furlong', which is not understood"),
        ("vector", [1, 2], "not a vector"),
    ],
)
def test_broken_geometry_is_a_warning(braggart, write, attribute, value, message):
    write(
        frames(1),
        lambda _, detector: detector["transformations/z"].attrs.update({attribute: value}),
    )
    assert message in braggart("find", "m.h5").stderr
    assert [row["d"] for row in braggart.spots("m.h5")] == ["", ""]


def test_absent_mask_and_reversed_size_warn_once(braggart, write):
    def change(_, detector):
        del detector["pixel_mask"]
        detector["module/data_size"][:] = [60, 40]

    warnings = braggart("find", write(frames(3), change)).stderr.splitlines()
    assert len(warnings) == 2
    assert "no pixel_mask" in warnings[0]
    assert "data_size gives 40 x 60" in warnings[1]
    assert braggart.intensities("m.h5") == intensities(0, 1, 2)


def test_legacy_fields(braggart):
    name = data_file(braggart.folder / "d.h5", frames(3))
    with legacy_master(braggart.folder / "m.h5", [name]) as file:
        file["entry/sample/goniometer/omega"] = np.float32([10, 10.1, 10.2])
        file[f"{DETECTOR}/detectorSpecific/pixel_mask"] = np.uint32(frames(1)[0] == 90) << 4
    info = braggart.info("m.h5")
    assert info["beam_centre_px"] == [30, 20]
    assert [info["distance_mm"], info["wavelength_A"], info["trusted_range"]] == [
        20,
        0.9,
        [0, 5000],
    ]
    assert braggart.intensities("m.h5") == [sum(intensities(0, 1, 2)[1::2])]


@pytest.mark.parametrize(
    ("angles", "width"), [([0, 0.1, 0.21, 0.3], 0.1), ([5, 4, 3, 2], -1), ([7] * 4, 0), ([7], 0)]
)
def test_rotation_decides_what_is_joined(braggart, write, angles, width):
    write(frames(4), angles=angles)
    assert braggart.info("m.h5")["oscillation_deg"] == approx([angles[0], width])
    assert len(braggart.spots("m.h5", "--max-separation", 0)) == (2 if width else 8)


def test_end_angle_gives_a_lone_frame_its_width(braggart, write):
    write(frames(1), lambda file, _: field(file, OMEGA + "_end", [0.5]))
    assert braggart.info("m.h5")["oscillation_deg"] == [0, 0.5]


def test_masks_are_joined_from_any_file_and_filter(braggart, write):
    pixels = frames(1)
    with h5py.File(braggart.folder / "meta.h5", "w") as meta:
        packed(meta, "mask", np.uint8(pixels[0] == 90))

    def change(_, detector):
        detector["pixel_mask"][0, :5] = 256
        detector["pixel_mask_2"] = h5py.ExternalLink("meta.h5", "mask")
        detector["pixel_mask_applied"] = 0

    assert braggart.records(write(pixels, change))[0]["valid_pixels"] == 2400 - 5 - 9
    (braggart.folder / "meta.h5").unlink()
    assert "meta.h5 is not there" in braggart("find", "m.h5").stderr


def test_mask_and_wavelength_of_each_frame(braggart, write):
    def change(file, detector):
        del detector["pixel_mask"], file["entry/instrument/beam/incident_wavelength"]
        detector["pixel_mask"] = np.uint8([frames(1)[0] == value for value in (0, 90)])
        file["entry/instrument/beam/incident_wavelength"] = [1.0, 2.0]

    rows = braggart.spots(write(frames(2), change))
    assert [int(row["intensity"]) for row in rows] == [810, 480, 484]
    assert float(rows[2]["d"]) == approx(2 * float(rows[1]["d"]), abs=1e-3)


def test_markers_and_types_come_from_the_data(braggart, device):
    for dtype in ("u1", "u2", "u4"):
        pixels = frames(2, dtype)
        pixels[0, 30, 10:14] = np.iinfo(dtype).max - np.array([0, 0, 1, 1])
        with master(braggart.folder / f"{dtype}.h5") as file:
            packed(file, "entry/data/data", pixels)
            file[f"{DETECTOR}/bit_depth_readout"] = 16
    records = braggart.records("u1.h5", "u2.h5", "u4.h5", "--device", device)
    counts = [(r["valid_pixels"], r["saturated_pixels"], r["spots"]) for r in records]
    assert counts == [(2396, 0, 2), (2400, 0, 2)] * 3


def test_signed_data_keeps_its_negative_values(braggart, write):
    pixels = frames(1, np.int16)
    pixels[0, 30, 10:13] = [-3, -32768, 32767]
    record = braggart.records(write(pixels))[0]
    assert (record["valid_pixels"], record["saturated_pixels"]) == (2398, 1)
    write(pixels, lambda _, detector: field(detector, "underload_value", -2))
    assert braggart.records("m.h5")[0]["valid_pixels"] == 2397


def test_floats_are_divided_by_the_counts_of_a_photon(braggart, write):
    pixels = frames(1, np.float32) * 8 + 3
    pixels[0, 30, 10:14] = [np.nan, np.inf, -np.inf, 50008]
    options = [write(pixels), "--counts-per-photon", 8]
    assert [row["intensity"] for row in braggart.spots(*options)] == ["813.3750", "481.5000"]
    record = braggart.records(*options)[0]
    assert (record["valid_pixels"], record["saturated_pixels"]) == (2396, 1)
    assert braggart.records(*options, "--trusted-range", -1e12, 1e12)[0]["valid_pixels"] == 2397
    assert braggart.info("m.h5")["pixel_type"] == "float32"
    braggart("find", "m.h5", "--counts-per-photon", 0, status=2)


@pytest.mark.parametrize("stacked", [False, True])
def test_modules_are_panels(braggart, write, stacked):
    pixels = frames(1)
    pixels[0, 19:21, 50:53] = 100  # across the edge

    def change(_, detector):
        del detector["module"], detector["pixel_mask"]
        for i in (0, 1):
            origin, size = ([i, 0, 0], [1, 20, 60]) if stacked else ([20 * i, 0], [20, 60])
            module(detector, f"m{i}", origin, size, [30e-4, 20e-4 - 25e-4 * i, 0])
        mask = np.zeros((40, 60), "u4")
        mask[39, :7] = 1
        detector["pixel_mask"] = mask.reshape(2, 20, 60) if stacked else mask

    write(pixels.reshape(1, 2, 20, 60) if stacked else pixels, change)
    rows = braggart.spots("m.h5", "--algorithm", "dispersion")
    assert [(row["panel"], row["y0"]) for row in rows] == [
        ("0", "8"),
        ("0", "19"),
        ("1", "0"),
        ("1", "2"),
    ]
    info = braggart.info("m.h5")
    assert info["panels"][1]["origin_mm"] == approx([-3, -0.5, -20])
    assert info["pixels_in_mask"] == 7
