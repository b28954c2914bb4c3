"""What CrystFEL gets: the .cxi file with its .geom, and files of hits that stand alone."""

import h5py
import numpy as np
import pytest
from cbf_files import cbf
from geom_files import events, modules, slab, sums, write_h5
from hdf5_files import packed
from pytest import approx

DATA = "entry_1/data_1/data"
COPY = ["--min-peaks", 2, "--hits-only", "--copy-frames", "-o", "hits.cxi"]
AGAIN = ["hits.cxi", "-g", "hits.geom"]


def with_a_blank(dtype):
    data = events(4, dtype)
    data[1] = 1
    return data


def gzip(file, data):
    return file.create_dataset(
        "data", data=data, chunks=(1, 1, 16, 48), compression=9, shuffle=True, fletcher32=True
    )


STORES = {
    "bitshuffle": (slab(), lambda file, data: packed(file, "data", data), 1),
    "modules in gzip": (modules(), lambda file, data: gzip(file, data.reshape(4, 2, 32, 48)), 4),
    "contiguous": (slab(), lambda file, data: file.create_dataset("data", data=data), 0),
    "two frames a chunk": (slab(), lambda file, data: packed(file, "data", data, (2, 64, 48)), 0),
}


def chunks_of(data, row):
    infos = (data.id.get_chunk_info(i) for i in range(data.id.get_num_chunks()))
    corners = sorted(info.chunk_offset for info in infos if info.chunk_offset[0] == row)
    return [data.id.read_direct_chunk(corner)[1] for corner in corners]


def filters_of(data):
    creation = data.id.get_create_plist()
    return [creation.get_filter(i)[0:3:2] for i in range(creation.get_nfilters())]


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
@pytest.mark.parametrize("store", STORES)
def test_a_file_of_hits_stands_alone(braggart, store, dtype):
    geom, write, untouched_chunks = STORES[store]
    with h5py.File(braggart.folder / "x.h5", "w") as file:
        source = write(file, with_a_blank(dtype))
        chunks, filters = (
            (chunks_of(source, 2), filters_of(source)) if untouched_chunks else ([], [])
        )
        file.update({"entry_1/trainId": [7, 7, 8, 8], "entry_1/pulseId": [0, 4, 0, 4]})
    braggart("find", "x.h5", "-g", braggart.write("x.geom", geom.encode()), *COPY)
    (braggart.folder / "x.h5").unlink()
    assert [float(row["intensity"]) for row in braggart.spots(*AGAIN)] == sums(0, 2, 3)
    assert [(r["train_id"], r["pulse_id"]) for r in braggart.records(*AGAIN)] == [
        (7, 0),
        (8, 0),
        (8, 4),
    ]
    with h5py.File(braggart.folder / "hits.cxi") as file:
        assert list(file["entry_1/result_1/event"].asstr()) == ["//0", "//2", "//3"]
        assert list(file["entry_1/result_1/file"].asstr()) == ["x.h5"] * 3
        assert file[DATA].dtype == dtype
        if untouched_chunks:
            assert len(chunks) == untouched_chunks
            assert (chunks_of(file[DATA], 1), filters_of(file[DATA])) == (chunks, filters)
        else:
            assert [number for number, _ in filters_of(file[DATA])] == [32008]


def test_hits_from_files_that_are_stored_differently(braggart):
    with h5py.File(braggart.folder / "a.h5", "w") as file:
        file.create_dataset(
            "data", data=events(2, np.int32), chunks=(1, 64, 48), compression="gzip"
        )
    braggart.write("b.cbf", cbf(events(6, np.int32)[5]))
    braggart.write("x.lst", b"a.h5 //1\nb.cbf\na.h5 //0\n")
    braggart("find", "x.lst", "-g", braggart.write("x.geom", slab().encode()), *COPY)
    for name in ("a.h5", "b.cbf"):
        (braggart.folder / name).unlink()
    assert braggart.intensities(*AGAIN) == sums(1, 5, 0)


def test_the_geom_reads_back_as_the_same_detector(braggart):
    head = (
        "photon_energy = /e\nclen = /z\ndetector_shift_x = /x\nadu_per_eV = 1e-4\nmax_adu = 9000\n"
    )
    turned = {
        "fs": "-0.002x +0.999y +0.01z",
        "ss": "-2x",
        "res": 7000,
        "coffset": 0.003,
        "adu_per_photon": 2,
    }
    arrays = {"e": [9000, 9010, 9020], "z": [100, 101, 99], "x": [0, 1e-3, 2e-3]}
    write_h5(braggart.folder / "x.h5", data=events(3).reshape(3, 2, 32, 48), **arrays)
    geom = modules(head, b=turned) + "group_all = a,b\n"
    words = ["x.h5", "-g", braggart.write("x.geom", geom.encode())]
    braggart("find", *words, "-o", "hits.cxi")
    for image in (1, 2, 3):
        ours, theirs = (braggart.info(*inputs, "--images", image) for inputs in (AGAIN, words))
        assert ours["wavelength_A"] == approx(theirs["wavelength_A"], rel=1e-14)
        for own, other in zip(ours["panels"], theirs["panels"], strict=True):
            assert own == {key: approx(value, abs=1e-9) for key, value in other.items()}
    text = (braggart.folder / "hits.geom").read_text()
    assert "group_all = a,b" in text
    assert "b/max_adu = 9000" in text
    assert "flag_" not in text
    with h5py.File(braggart.folder / "hits.cxi") as file:
        assert file["entry_1/result_1/peakYPosRaw"][0, :2] == approx([11, 51])
        assert file["entry_1/instrument_1/photon_energy_eV"][:] == approx(arrays["e"])


def test_saturated_pixels_are_saturated_again(braggart):
    words = [braggart.write("x.cbf", cbf(events(1, np.int32)[0])), "--algorithm", "peakfinder8"]
    place = ["--wavelength", 1, "--distance", 100, "--beam", 24, 32, "--pixel-size", 0.1]
    (before,) = braggart.records(*words, *place, "--trusted-range", 0, 70, *COPY)
    (after,) = braggart.records(*AGAIN, *words[1:])
    assert before["saturated_pixels"] == after["saturated_pixels"] == 9
    assert "flag_morethan = 70\n" in (braggart.folder / "hits.geom").read_text()


def test_floats_are_linked_as_they_are(braggart):
    data = events(2, np.float32) * 8.001
    write_h5(braggart.folder / "x.h5", data=data)
    place = ["--wavelength", 1, "--distance", 100, "--beam", 24, 32, "--pixel-size", 0.1]
    braggart("find", "x.h5", *place, "--counts-per-photon", 8, "-o", "hits.cxi")
    with h5py.File(braggart.folder / "hits.cxi") as file:
        assert file[DATA].is_virtual
        np.testing.assert_array_equal(file[DATA], data)
        assert file["entry_1/result_1/peakTotalIntensity"][0, 0] == approx(900 * 8.001, rel=1e-4)
    assert braggart.info(*AGAIN)["gain"] == 8
