"""Clustering."""

import pickle

import braggart
import numpy as np
import pytest


def test_arrays_files_and_the_command_line_agree(program, data, device):
    path = data / "hits/bnl_quad.tpx3"
    hits, clusters = braggart.cluster_files(path, hits=True, min_size=2, device=device)
    rows = program.clusters(path, "--min-size", 2)
    for name, column in clusters.items():
        np.testing.assert_array_equal(column, [float(row[name] or "nan") for row in rows])
    clusterer = pickle.loads(
        pickle.dumps(braggart.Clusterer(window=128, min_size=2, device=device))
    )
    labels, table = clusterer(hits.module, hits.x, hits.y, hits.charge.astype(">u2"), hits.time)
    assert table == clusters
    assert labels.tolist() == hits.label.tolist()


def test_invalid_hits_events_and_none_at_all():
    labels, _ = braggart.cluster(
        [1, -1, 1, 1], [0] * 4, [0] * 4, event=[0, 0, 1, 0], invalid_module=-1
    )
    assert labels.tolist() == [0, -1, 1, 0]
    labels, clusters = braggart.cluster(None, [], [])
    assert (len(labels), len(clusters.size)) == (0, 0)


def test_times_without_a_window_warn_as_those_of_a_file_do(tmp_path):
    (tmp_path / "h.csv").write_text("x,y,time\n1,1,0\n2,1,900\n")
    with pytest.warns(braggart.DataWarning, match="link at any distance in time"):
        from_file = braggart.cluster_files(tmp_path / "h.csv")
    with pytest.warns(braggart.DataWarning, match="link at any distance in time"):
        assert braggart.cluster(None, [1, 2], [1, 1], time=[0, 900])[1] == from_file


def test_times_and_charges_on_a_gpu_are_checked_too(library):
    def on_gpu(values):
        array = library.asarray(values)
        return array.cuda() if hasattr(array, "cuda") else array

    x = on_gpu([1, 2])
    with pytest.warns(braggart.DataWarning, match="without a window"):
        braggart.cluster(None, x, x, time=x)
    with pytest.raises(ValueError, match="not finite"):
        braggart.cluster(None, x, x, on_gpu([1, np.nan]))


def test_damage_warns(tmp_path, data):
    (tmp_path / "x.tpx3").write_bytes((data / "hits/lanl_tantalum.tpx3").read_bytes()[:9999])
    with pytest.warns(braggart.DataWarning, match="byte 9999"):
        assert len(braggart.cluster_files(tmp_path / "x.tpx3")) > 100


@pytest.mark.parametrize(
    ("arguments", "kind", "word"),
    [
        ({"x": [0.5, 1]}, TypeError, "x must"),
        ({"x": None}, TypeError, "x must"),
        ({"y": [1]}, ValueError, "y must"),
        ({"x": [[1, 2]]}, ValueError, "one axis"),
        ({"x": [1, 2**40]}, ValueError, "x of hit 1"),
        ({"charge": ["a", "b"]}, TypeError, "charge"),
        ({"charge": np.ones(2, "f2")}, ValueError, "charge"),
        ({"charge": [1, np.nan], "min_charge": 5}, ValueError, "charge of hit 1 is nan"),
        ({"charge": [np.inf, 1]}, ValueError, "charge of hit 0 is inf"),
        ({"min_charge": 5}, ValueError, "needs the hits' charge"),
        ({"module": None, "invalid_module": 9}, ValueError, "no module"),
        ({"window": 5}, ValueError, "time"),
        ({"connectivity": 6}, ValueError, "connectivity"),
        ({"duplicates": "add"}, ValueError, "duplicates"),
        ({"cuts": [{"size": 2}]}, TypeError, "size"),
    ],
)
def test_bad_arguments_are_named(arguments, kind, word):
    with pytest.raises(kind, match=word):
        braggart.cluster(**{"module": [1, 1], "x": [1, 2], "y": [1, 2]} | arguments)
