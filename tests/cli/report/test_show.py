import numpy as np
import pytest
from cbf_files import cbf, two_spots
from PIL import Image

MARKER, MASKED, SATURATED = (226, 40, 60), (190, 214, 240), (255, 176, 0)


def show(braggart, *words):
    printed = braggart("show", *words, "-o", "frame.png").stdout
    return np.array(Image.open(braggart.folder / "frame.png").convert("RGB")), printed


@pytest.mark.parametrize("width", [0, 0.1])
def test_the_chosen_frame_is_drawn_with_its_spots_and_mask(braggart, width):
    pixels = two_spots()
    pixels[30, 50], pixels[2, 40] = -1, 200_000
    for number, frame in enumerate([np.ones_like(pixels), pixels], 1):
        braggart.write(f"in/x_{number}.cbf", cbf(frame, start=number * width, width=width))
    picture, printed = show(braggart, "in", "--image", 2, "--mask-rectangle", 0, 60, 38, 40)
    assert printed == "in/x_2.cbf, image 2: 2 spots\n"
    assert picture.shape == (40, 60, 3)
    assert (picture[8:11, 5:8] == 0).all()
    assert (picture[38:] == MASKED).all()
    places = [(30, 50), (2, 40), (35, 5), (4, 1), (27, 38)]
    assert [tuple(picture[p]) for p in places] == [MASKED, SATURATED, (255,) * 3, MARKER, MARKER]
    assert not (show(braggart, "in")[0] == MARKER).all(axis=2).any()
    assert "1 spot\n" in show(braggart, "in", "--image", 2, "--min-spot-size", 5)[1]


def test_a_real_frame_has_its_reference_spots(braggart, data):
    picture, printed = show(braggart, data / "images/nxmx/thaumatin4m_master.h5")
    assert picture.shape == (2162, 2068, 3)
    assert printed.endswith(": 403 spots\n")


def test_a_crop_is_a_part_of_the_whole_and_can_be_zoomed(braggart):
    braggart.write("x_1.cbf", cbf(two_spots()))
    whole, _ = show(braggart, "x_1.cbf")
    assert np.array_equal(show(braggart, "x_1.cbf", "--crop", 3, 45, 2, 30)[0], whole[2:30, 3:45])
    zoomed, _ = show(braggart, "x_1.cbf", "--crop", 5, 15, 8, 12, "--zoom", 4)
    assert zoomed.shape == (16, 40, 3)
    assert (zoomed[:12, :12] == 0).all()


def test_a_ring_lies_at_its_resolution(braggart):
    braggart.write("x_1.cbf", cbf(np.ones((400, 400), np.int32), header=""))
    words = "x_1.cbf", "--wavelength=1", "--distance=100", "--beam=200,200", "--pixel-size=0.2"
    is_drawn = (show(braggart, *words, "--ring", 4)[0] != show(braggart, *words)[0]).any(axis=2)
    radii = np.hypot(*(np.argwhere(is_drawn) - 199.5).T)
    assert np.median(radii) == pytest.approx(500 * np.tan(2 * np.arcsin(1 / 8)), abs=1)
    assert (show(braggart, *words, "--rings")[0] != show(braggart, *words)[0]).sum() > 1000
    for d in (0.3, 1):
        assert "no part" in braggart("show", *words, "--ring", d, "-o", "f.png", status=2).stderr


def test_rejected_spots_are_marked_and_counted_by_reason(braggart):
    braggart.write("x_1.cbf", cbf(two_spots()))
    words = "x_1.cbf", "--min-spot-size", 5
    marked, printed = show(braggart, *words, "--rejected")
    assert "rejected in the whole frame: 1 too small (S), 0 too large" in printed
    changed = np.argwhere((marked != show(braggart, *words)[0]).any(axis=2))
    assert len(changed) > 10
    assert np.median(changed, axis=0) == pytest.approx((21, 32), abs=10)


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("x_1.cbf --image 5 -o f.png", 1, "image"),
        ("x_1.cbf -o f.jpg", 2, "must end in .png"),
        ("x_1.cbf --crop 70 80 0 9 -o f.png", 2, "--crop"),
        ("x_2.cbf -o f.png", 1, "x_2.cbf"),
    ],
)
def test_no_picture_is_left_of_a_frame_that_cannot_be_drawn(braggart, words, status, message):
    braggart.write("x_1.cbf", cbf(two_spots()))
    braggart.write("x_2.cbf", cbf(two_spots())[:-900])
    assert message in braggart("show", *words.split(), status=status).stderr
    assert braggart.files() == ["x_1.cbf", "x_2.cbf"]
