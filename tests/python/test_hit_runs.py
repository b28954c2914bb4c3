"""Files in batches, packets in pieces, and arrays in place of files."""

import braggart
import numpy as np
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::braggart.DataWarning")


@pytest.fixture
def tantalum(data):
    return data / "hits/lanl_tantalum.tpx3"


def assert_parts_are(parts, whole):
    for name, values in whole.items():
        np.testing.assert_array_equal(np.concatenate([part[name] for part in parts]), values, name)


def test_batches_make_up_the_whole_and_end_with_a_summary(tantalum, device):
    run = braggart.cluster_batches(tantalum, rows=10_000, batch=20_000, device=device)
    batches = list(run)
    assert len(batches) > 5
    assert_parts_are(batches, braggart.cluster_files(tantalum, window="200ns"))
    summary = run.summary()
    assert (summary["hits"], summary["clusters"], summary["triggers"]) == (505_721, 107_850, 100)


def test_a_run_that_is_left_early_says_so(tantalum):
    with braggart.cluster_batches(tantalum, rows=10, batch=1000) as run:
        assert 10 <= len(next(run)) < 107_850
    assert list(run) == []
    assert run.summary()["was_stopped"]


@pytest.mark.parametrize("name", ["lanl_tantalum", "bnl_quad", "ornl_rollover", "ornl_quad_220s"])
@pytest.mark.parametrize("count", [1, 157, 3000])
def test_pieces_give_the_clusters_of_one_pass(data, device, name, count):
    path = data / f"hits/{name}.tpx3"
    content = np.fromfile(path, np.uint8)
    cuts = np.sort(np.random.default_rng(count).integers(0, len(content), count - 1))
    clusterer = braggart.PacketClusterer(device=device)
    parts = [clusterer.add(piece) for piece in np.split(content, cuts)] + [clusterer.finish()]
    assert_parts_are(parts, braggart.cluster_files(path))
    assert clusterer.summary()["clusters"] == sum(map(len, parts)) > 0
    with pytest.raises(braggart.Error, match="has ended"):
        clusterer.add(b"")


def test_points_between_pixels_link_as_all_their_pairs_do():
    rng = np.random.default_rng(1)
    (x, y), time = rng.uniform(-30, 30, (2, 900)), rng.integers(0, 300, 900)
    labels, table = braggart.cluster(None, x, y, time=time, radius=3.5, window=40)
    linked = (np.hypot(x - x[:, None], y - y[:, None]) <= 3.5) & (abs(time - time[:, None]) <= 40)
    first = np.arange(900)
    for _ in range(100):
        first = np.where(linked, first, 900).min(axis=1)
    np.testing.assert_array_equal(labels, np.unique(first, return_inverse=True)[1])
    np.testing.assert_allclose(table.x, np.bincount(labels, x) / np.bincount(labels))
    assert 20 < len(table) < 800


def test_arrays_stand_for_a_timepixs_files(tantalum, tmp_path):
    mask = np.zeros((256, 256), bool)
    mask[248, 69] = True
    (tmp_path / "mask.csv").write_text("x,y\n69,248\n")
    (tmp_path / "walk.csv").write_text("tot,ns\n1,40\n20,0\n")
    (tmp_path / "columns.csv").write_text("x,ticks\n2,9\n")
    files = braggart.cluster_files(
        tantalum,
        mask=tmp_path / "mask.csv",
        time_walk=tmp_path / "walk.csv",
        column_offsets=tmp_path / "columns.csv",
    )
    arrays = {"mask": mask, "time_walk": {"tot": [1, 20], "ns": [40, 0]}}
    assert_parts_are([braggart.cluster_files(tantalum, **arrays, column_offsets=[0, 0, 9])], files)
    halves = [np.full((256, 256), value) for value in (2, 0, 0, 0)]
    energies = braggart.cluster_files(tantalum, energy=halves).charge
    np.testing.assert_array_equal(2 * energies, braggart.cluster_files(tantalum).charge)


def test_tables_stand_for_a_trackers_files(tmp_path):
    (tmp_path / "h.csv").write_text("module,strip,adc\n1,4,10\n2,4,10\n")
    gains = {"module": [1, 2], "gain": [2.0, 3.0]}
    geometry = {"module": [1, 2], "pitch": [0.5, 1.0]}
    table = braggart.cluster_files(tmp_path / "h.csv", gains=gains, geometry=geometry)
    assert (table.charge.tolist(), table.local_x.tolist()) == ([20, 30], [2.25, 4.5])
    assert braggart.cluster([1, 2], [4, 4], None, geometry=geometry)[1].local_x[0] == 2.25
    with pytest.raises(braggart.Error, match=r"^the array \(mask\): the image is 2 x 2"):
        braggart.cluster_files(tmp_path / "h.csv", mask=np.ones((2, 2)))
