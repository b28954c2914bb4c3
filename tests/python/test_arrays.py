"""Finding spots in arrays."""

import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import braggart
import numpy as np
import pytest


def test_any_stride_type_and_byte_order(stack, device):
    image = stack[0].clip(0, 30000)
    expected = braggart.find_spots(image)
    assert len(expected) > 20
    wide = np.zeros((2 * image.shape[0], 2 * image.shape[1]), "i4")
    wide[::2, ::2] = image
    odd = np.zeros(image.nbytes + 1, "u1")[1:].view("i4").reshape(image.shape)
    odd[:] = image
    views = [wide[::2, ::2], np.asfortranarray(image), image[::-1].copy()[::-1], odd]
    views += [
        np.pad(image, 3)[3:-3, 3:-3],
        np.frombuffer(image.tobytes(), "i4").reshape(image.shape),
    ]
    for view in (
        views + [image.astype(kind) for kind in ("u2", "i2", ">u4", "i8")] + [image.tolist()]
    ):
        assert braggart.find_spots(view, device=device) == expected


def test_a_stack_is_its_frames(stack, device):
    finder = braggart.Finder(stack.shape, stack.dtype, device=device, threads=3)
    spots = finder(stack[::-1])
    for i, frame in enumerate(finder.records(stack[::-1])):
        assert spots[spots.frame == i] == frame.spots
        np.testing.assert_array_equal(frame.spots.x, finder(stack[-1 - i]).x)
        assert (frame.spots.z == i + 0.5).all()


def test_stages_and_masks(sweep, device):
    frames = braggart.open(sweep)
    mask = np.zeros(frames.shape, "u1")
    mask[:, :200] = 7
    finder = frames.finder(mask=mask, device=device)
    strong = finder.threshold(frames[0])
    (record,) = finder.records(frames[0])
    assert strong.sum() == record.strong_pixels > 0
    assert not strong[mask != 0].any()
    assert finder.label(frames[0], strong) == record.spots
    assert finder.profile(frames[0]) == record.profile
    assert frames.finder(mask_rectangle=[(0, 200, 0, 9999)])(frames[0]) == record.spots


def test_tables(stack):
    pd = pytest.importorskip("pandas")
    spots = braggart.find_spots(stack[0])
    table = pd.DataFrame(spots)
    assert table.shape == (len(spots), 16)
    assert table["x"].tolist() == spots.x.tolist()
    assert len(pd.DataFrame(spots[:0])) == 0
    assert spots[1:] != spots
    assert pickle.loads(pickle.dumps(spots)) == spots
    moved = spots.copy()
    moved.x = moved.x - 0.5
    assert (moved[["x"]]["x"] == spots.x - 0.5).all()
    assert len(spots[[]]) == 0
    assert not hasattr(spots, "absent")


def test_finders_pickle_with_their_settings(sweep, stack):
    frames = braggart.open(sweep)
    options = {"algorithm": "adaptive", "mask": stack[0] > 900, "min_spot_size": 4}
    plain = braggart.Finder(frames.shape, "i4", geometry=frames.geometry, **options)
    for finder in (plain, frames.finder(**options)):
        assert pickle.loads(pickle.dumps(finder))(stack[1]) == finder(stack[1])


def test_eight_threads_agree_with_their_own_finders_or_one(stack, device):
    def make():
        return braggart.Finder(stack.shape, stack.dtype, device=device)

    shared = make()
    with ThreadPoolExecutor(8) as pool:
        tables = list(pool.map(lambda i: (make() if i < 8 else shared)(stack), range(16)))
    assert all(table == shared(stack) for table in tables)


def test_the_gil_is_released(stack):
    finder = braggart.Finder(stack.shape, stack.dtype, device="cpu", threads=1)
    worker = threading.Thread(target=finder, args=[np.broadcast_to(stack[0], (200, *finder.shape))])
    worker.start()
    turns = 0
    while worker.is_alive():
        worker.join(0.001)
        turns += 1
    assert turns > 10


IMAGE = np.ones((20, 30), "u2")


@pytest.mark.parametrize(
    ("image", "options", "kind", "word"),
    [
        (IMAGE * 1j, {}, TypeError, "image"),
        (IMAGE > 0, {}, TypeError, "image"),
        (None, {}, TypeError, "image"),
        ("x.cbf", {}, TypeError, "image"),
        (IMAGE.astype("i8") << 40, {}, ValueError, "image"),
        (IMAGE[0], {}, ValueError, "image"),
        (IMAGE[None, None], {}, ValueError, "image"),
        (IMAGE[:0], {}, ValueError, "image"),
        (IMAGE[None][:0], {}, ValueError, "image"),
        (np.broadcast_to(IMAGE[0, 0], (40000, 2)), {}, ValueError, "image"),
        (IMAGE, {"mask": IMAGE.T}, ValueError, "mask"),
        (IMAGE, {"mask": IMAGE[0]}, ValueError, "mask"),
        (IMAGE, {"mask": IMAGE[:0]}, ValueError, "mask"),
        (IMAGE, {"mask": "absent.npy"}, braggart.Error, "mask"),
        (IMAGE, {"mask_circle": (1, 2, 3)}, TypeError, "mask_circle"),
        (IMAGE, {"sigma_strong": -1}, ValueError, "sigma_strong"),
        (IMAGE, {"sigma_strong": float("nan")}, ValueError, "sigma_strong"),
        (IMAGE, {"sigma_strong": "3"}, TypeError, "sigma_strong"),
        (IMAGE, {"sigma": 3}, TypeError, "sigma"),
        (IMAGE, {"kernel_size": 2**40}, ValueError, "kernel_size"),
        (IMAGE, {"algorithm": "best"}, ValueError, "algorithm"),
        (IMAGE, {"algorithm": "adaptive"}, ValueError, "wavelength"),
        (IMAGE, {"trusted_range": (5, 1)}, ValueError, "trusted_range"),
        (IMAGE, {"geometry": 3}, TypeError, "geometry"),
        (IMAGE, {"threads": -1}, ValueError, "threads"),
        (IMAGE, {"device": "tpu"}, ValueError, "device"),
        (IMAGE, {"device": "cuda:99"}, braggart.DeviceError, "device"),
    ],
)
def test_bad_arguments_are_named(image, options, kind, word):
    with pytest.raises(kind, match=word) as caught:
        braggart.find_spots(image, **options)
    assert "--" not in str(caught.value)


def test_a_finder_takes_only_its_own_kind_of_frame():
    finder = braggart.Finder(IMAGE.shape, IMAGE.dtype)
    for call, kind, word in [
        (lambda: finder(IMAGE.T), ValueError, r"image must have the shape \(20, 30\)"),
        (lambda: finder(IMAGE.astype("i4")), TypeError, "dtype, uint16"),
        (lambda: finder.threshold(IMAGE[None]), ValueError, "one frame"),
        (lambda: finder.label(IMAGE, IMAGE.T), ValueError, "strong"),
        (lambda: finder.profile(IMAGE), braggart.Error, "wavelength"),
        (lambda: braggart.Finder(5, "u2"), ValueError, "shape"),
        (lambda: braggart.Finder((5, 5), complex), TypeError, "dtype"),
    ]:
        with pytest.raises(kind, match=word):
            call()
    assert len(finder(IMAGE)) == 0


def test_a_masked_array_is_never_taken_bare(stack):
    image = np.ma.masked_greater(stack[0], 50)
    assert braggart.find_spots(image) == braggart.find_spots(stack[0], mask=image.mask)
    with pytest.raises(ValueError, match="image is a masked array"):
        braggart.Finder(image.shape, image.dtype)(image)


def test_negative_noise_is_valid_and_negative_markers_are_masked(device):
    noise = np.random.default_rng(0).normal(0, 4, (64, 96)).astype(np.int16)
    marked = np.where(np.arange(96) == 40, -1, abs(noise)).astype(np.int16)
    for image, valid in ((noise, 64 * 96), (marked, 64 * 95)):
        finder = braggart.Finder(image.shape, image.dtype, device=device)
        dark = finder.records(np.zeros_like(image))
        assert [record.valid_pixels for record in dark + finder.records(image)] == [64 * 96, valid]
