"""Prints the seconds that pyFAI's sigma_clip_ng takes on a Pilatus frame. Needs pyFAI and fabio."""

import statistics
import sys
import timeit

import fabio
from pyFAI.detectors import Detector
from pyFAI.integrator.azimuthal import AzimuthalIntegrator

pixels = fabio.open(sys.argv[1]).data
mask = pixels < 0
integrator = AzimuthalIntegrator(
    dist=0.351,
    poni1=1306.96 * 172e-6,
    poni2=1261.61 * 172e-6,
    detector=Detector(172e-6, 172e-6, max_shape=pixels.shape),
    wavelength=0.96859e-10,
)


def clip() -> None:
    integrator.sigma_clip_ng(
        pixels,
        500,
        mask=mask,
        unit="q_A^-1",
        method=("no", "csr", "cython"),
        error_model="azimuthal",
        thres=3,
        max_iter=5,
        polarization_factor=0.99,
    )


clip()  # builds the matrix
print(statistics.median(timeit.repeat(clip, number=1, repeat=5)))
