"""CuPy and PyTorch arrays."""

import contextlib

import braggart
import numpy as np
import pytest


def upload(library, array):
    if library.__name__ == "torch":
        return library.from_numpy(np.array(array)).cuda()
    return library.asarray(array)


@contextlib.contextmanager
def busy_stream(library):
    """A stream of the library's own, with some milliseconds of work queued."""
    is_torch = library.__name__ == "torch"
    stream = library.cuda.Stream() if is_torch else library.cuda.Stream(non_blocking=True)
    large = upload(library, np.ones(10**8, "i4"))
    large += 1
    float(large[0])
    with library.cuda.stream(stream) if is_torch else stream:
        for _ in range(100):
            large += 1
        yield


def test_views_and_stacks(library, stack):
    on_gpu = upload(library, stack)
    for choose in [
        lambda a: a,
        lambda a: a[1],
        lambda a: a[::2, 5:-3, 1:-2],
        lambda a: a[2].T,
        lambda a: a[:, ::2, ::2],
    ]:
        assert braggart.find_spots(choose(on_gpu)) == braggart.find_spots(choose(stack))
    masked = braggart.find_spots(on_gpu[0], mask=on_gpu[0] > 50)
    assert masked == braggart.find_spots(stack[0], mask=stack[0] > 50)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_floats(library, stack, dtype):
    floats = (stack * np.where(stack > 0, 1.03, 1)).astype(dtype)
    on_gpu = upload(library, floats)
    assert braggart.find_spots(on_gpu) == braggart.find_spots(floats)
    assert braggart.find_spots(on_gpu[1, 5:-3, 1:-2]) == braggart.find_spots(floats[1, 5:-3, 1:-2])


def test_work_on_the_callers_stream_comes_first(library, stack):
    source, image = upload(library, stack[0]), upload(library, 0 * stack[0])
    finder = braggart.Finder(image.shape, image.dtype)
    assert len(finder(image)) == 0
    with busy_stream(library):
        image[:] = source
        assert finder(image) == braggart.find_spots(stack[0])


def test_labels_stay_on_the_gpu(library):
    x, y = np.random.default_rng(1).integers(0, 200, (2, 20_000), "i4")
    expected_labels, expected = braggart.cluster(x % 3, x, y, y)
    gpu_x, source, gpu_y = (upload(library, a) for a in (x, y, 0 * y))
    clusterer = braggart.Clusterer()
    clusterer(gpu_x % 3, gpu_x, gpu_y)
    with busy_stream(library):
        gpu_y[:] = source
        labels, clusters = clusterer(gpu_x % 3, gpu_x, gpu_y, gpu_y)
    assert type(labels) is type(gpu_x)
    assert labels.tolist() == expected_labels.tolist()
    assert clusters == expected


def test_wrong_devices_and_types(library, stack):
    image = upload(library, stack[0])
    with pytest.raises(ValueError, match="device cpu"):
        braggart.find_spots(image, device="cpu")
    with pytest.raises(TypeError, match="image"):
        braggart.find_spots(image * 1j)
    with pytest.raises(ValueError, match="y must be on the device of x"):
        braggart.cluster(None, image[0], stack[0, 0])
    with pytest.raises(ValueError, match="device cpu"):
        braggart.cluster(None, image[0], image[0], device="cpu")


def test_negative_noise_is_judged_as_on_the_host(library):
    noise = np.random.default_rng(0).normal(0, 4, (900, 100)).astype(np.int16)
    finder = braggart.Finder((900, 96), noise.dtype)
    for image in (np.zeros_like(noise), noise):
        assert finder.records(upload(library, image)[:, 2:98])[0].valid_pixels == 900 * 96
