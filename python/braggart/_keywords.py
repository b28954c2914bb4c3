"""The keywords and their types. `make tables` writes this file from src/options/."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, TypedDict

from numpy.typing import ArrayLike

from ._values import Columns, FilePath, Geometry, Inputs, Pair


class Execution(TypedDict, total=False):
    """Where and how the work is done."""

    #: The device that does the work: auto, cpu, cpu:avx2, cuda or cuda:0,1.
    device: str
    #: Number of threads that read and process the input.
    threads: int
    #: Number of frames that a GPU takes at once, up to 16.
    batch: int


class LatticeOptions(Execution, total=False):
    """What decides the lattices of spots."""

    #: The unit cell: six numbers, or a PDB, CIF, .expt or CrystFEL .cell file.
    cell: Sequence[float] | FilePath | None
    #: The space group, as a symbol or a number.
    space_group: str | int
    #: Most lattices on a still or in a sweep.
    max_lattices: int
    #: Greatest difference from the cell's reduced axes and angles.
    cell_tolerance: float | Pair
    #: Longest axis that a search without a cell looks for, in Angstrom.
    max_cell: float
    #: Let each still keep a cell of its own, as in a mixture.
    any_cell: bool


class Options(LatticeOptions, total=False):
    """What decides the spots and their lattices."""

    #: The algorithm: dispersion_extended, dispersion, adaptive or peakfinder8.
    algorithm: Literal["dispersion", "dispersion_extended", "adaptive", "peakfinder8"]
    #: Radii of the window around each pixel, along y and x.
    kernel_size: int | tuple[int, int]
    #: Sigmas by which a window's variance over its mean must exceed that of Poisson noise.
    sigma_background: float
    #: Sigmas by which a strong pixel must exceed its window's mean.
    sigma_strong: float
    #: Fewest valid pixels in a window; 0 demands that all are valid.
    min_local: int
    #: Value that a strong pixel must exceed.
    global_threshold: float
    #: Number of counts that one photon makes.
    gain: float
    #: Count saturated pixels as strong, and flag their spots.
    keep_saturated: bool
    #: If False: never join the spots of a sweep's frames in 3D.
    join_frames: bool
    #: Number of neighbours that a pixel has within a frame.
    connectivity: Literal[4, 8]
    #: Fewest pixels in a spot.
    min_spot_size: int
    #: Most pixels in a spot.
    max_spot_size: int
    #: Greatest distance from a spot's brightest pixel to its centroid; 0 for any.
    max_separation: float
    #: Drop the spots that lie on ice rings.
    exclude_ice: bool
    #: Fewest spots that make a frame a hit.
    min_spots: int
    #: Expected number of false strong pixels per frame, which sets the threshold of adaptive.
    false_pixels: float
    #: Width of a ring in q, in 1/Angstrom.
    ring_width: float
    #: pyFAI's polarisation factor, for the profile.
    polarization: float
    #: Value that a strong pixel must exceed.
    threshold: float
    #: Least signal-to-noise ratio of a strong pixel and of a peak.
    min_snr: float
    #: Half the radius of the disc that gives a peak's background.
    local_bg_radius: int
    #: Least distance of a peak from the beam.
    min_res: float
    #: Greatest distance of a peak from the beam; 0 for any.
    max_res: float
    #: Least and greatest valid pixel value.
    trusted_range: Pair
    #: Mask the pixels of a finer resolution than this, in Angstrom.
    d_min: float
    #: Mask the pixels of a coarser resolution than this, in Angstrom.
    d_max: float
    #: Round float pixels to multiples of this step, which must be a power of two.
    float_step: float
    #: A Jungfrau's pedestals for its three gain stages, to convert raw frames.
    pedestal_map: Inputs | None
    #: A Jungfrau's gains for its three gain stages, in ADU/keV.
    gain_map: Inputs | None
    #: Take the geometry from a CrystFEL .geom, DIALS .expt or pyFAI .poni file.
    geometry: Geometry | FilePath | None
    #: The wavelength, in Angstrom.
    wavelength: float
    #: The distance from the sample to the detector's plane, in mm.
    distance: float
    #: The beam centre, in pixels from the outer corner of the first pixel.
    beam: Pair
    #: The size of a pixel in mm, or its width and height.
    pixel_size: float | Pair
    #: A DIALS mask, or a frame in which non-zero means masked.
    mask: ArrayLike | FilePath | None
    #: Mask the polygon with these corners.
    mask_polygon: Sequence[Sequence[Pair]]
    #: Mask the pixels with X0 <= x < X1 and Y0 <= y < Y1.
    mask_rectangle: Sequence[tuple[int, int, int, int]]
    #: Mask a circle, given in pixels.
    mask_circle: Sequence[tuple[float, float, float]]
    #: If False: give no azimuthal profile and no ice score for each frame.
    profile: bool
    #: Find the crystals' lattices; each option of this group implies it.
    index: bool
    #: Index every frame as a still, whatever rotation its header has.
    stills: bool


class ReadOptions(TypedDict, total=False):
    """Which frames are read, and how."""

    #: Read only the images numbered from A to B, both included.
    images: tuple[int, int]
    #: Check the Content-MD5 of every CBF, even if it looks sound.
    verify: bool
    #: Divide the pixels of float frames by this number.
    counts_per_photon: float
    #: The channel of a detector with several thresholds, by name or number.
    channel: str


class OutputOptions(TypedDict, total=False):
    """What a run writes."""

    #: Write a .csv, .jsonl, .h5, .refl, .cxi, .lst, .html, .expt, .sol or SPOT.XDS file.
    output: Inputs | None
    #: Leave the spots' pixels out of a .refl file.
    no_shoeboxes: bool
    #: Leave the frames that are not hits out of a .cxi file.
    hits_only: bool
    #: Copy the frames into a .cxi file, so that it works without their sources.
    copy_frames: bool
    #: Write a mask of the hot pixels.
    write_hot_mask: FilePath | None
    #: Write the run's mean azimuthal profile.
    write_profile: FilePath | None
    #: Index the spots, and write the run's median cell for CrystFEL.
    write_cell: FilePath | None
    #: Write the centres, sizes and ranks of a grid scan's crystals.
    centring: FilePath | None
    #: Send the per-frame records on a ZeroMQ PUB socket.
    publish: str
    #: Print the per-frame records on standard output, as they come.
    json: bool
    #: Print no summary.
    quiet: bool
    #: Print the time of each stage on standard error.
    timings: bool


class RunOptions(Options, ReadOptions, OutputOptions, total=False):
    """All the keywords of a run."""

    #: Columns and rows of a grid scan; a third number gives the rows of a second scan at 90
    #: degrees.
    grid: tuple[int, int] | tuple[int, int, int]
    #: The grid's step along x, y and z in micrometres, in which the crystals are then given.
    grid_step: float | Sequence[float]
    #: Every other line of the grid was taken backwards.
    snake: bool
    #: The lines of the grid are columns.
    vertical: bool
    #: Set a threshold for each separate sample, so that weak crystals are found beside strong ones.
    multi_sample: bool
    #: Wait for files that are still being written.
    follow: bool
    #: End the run after this many seconds without a frame.
    timeout: float
    #: End the run after this many series of a stream.
    series: int
    #: Skip a stream's frames rather than hold the sender back.
    drop_when_late: bool
    #: Run as a single process, even under mpirun or srun.
    no_mpi: bool


class IndexOptions(LatticeOptions, total=False):
    """All the keywords of a run over stored spots."""

    #: Write a .csv, .jsonl, .h5, .refl, .expt, .html or SPOT.XDS file.
    output: Inputs | None
    #: Leave the spots' pixels out of a .refl file.
    no_shoeboxes: bool
    #: Index the spots, and write the run's median cell for CrystFEL.
    write_cell: FilePath | None
    #: Print the per-frame records on standard output, as they come.
    json: bool
    #: Print the time of each stage on standard error.
    timings: bool
    #: Fewest spots that make a frame a hit.
    min_spots: int
    #: Take the geometry from a CrystFEL .geom, DIALS .expt or pyFAI .poni file.
    geometry: Geometry | FilePath | None
    #: The wavelength, in Angstrom.
    wavelength: float
    #: The distance from the sample to the detector's plane, in mm.
    distance: float
    #: The beam centre, in pixels from the outer corner of the first pixel.
    beam: Pair
    #: The size of a pixel in mm, or its width and height.
    pixel_size: float | Pair


class Cut(TypedDict, total=False):
    """What a cluster on some modules must be like to stay."""

    #: Fewest hits in a cluster.
    min_size: int
    #: Most hits in a cluster.
    max_size: int
    #: Least charge of a cluster.
    min_charge: float
    #: Greatest charge of a cluster.
    max_charge: float
    #: Charge that a cluster must exceed.
    charge_above: float
    #: The first and the last module.
    modules: tuple[int, int | None]


class ClusterOptions(Execution, total=False):
    """What decides the clusters."""

    #: Number of neighbours that a pixel has.
    connectivity: Literal[4, 8]
    #: Link hits up to this distance in pixels, in place of neighbours.
    radius: float
    #: Link hits up to this many pixels apart along x and y, in place of neighbours.
    reach: int | tuple[int, int]
    #: Greatest time between linked hits, in ticks or like 200ns.
    window: int | str | None
    #: What becomes of several hits on one pixel, if there is no window.
    duplicates: Literal["keep", "drop", "sum"]
    #: Leave out the hits on this module.
    invalid_module: int
    #: Fewest hits in a cluster.
    min_size: int
    #: Most hits in a cluster.
    max_size: int
    #: Least charge of a cluster.
    min_charge: float
    #: Greatest charge of a cluster.
    max_charge: float
    #: Charge that a cluster must exceed.
    charge_above: float
    #: The size of a pixel, which gives the clusters positions in mm.
    pitch: float | Pair
    #: The position of the outer corner of a module's first pixel, in mm.
    origin: Pair
    #: A table of each module's own pitch and origin.
    geometry: Columns | FilePath | None
    #: Limits for some modules only.
    cuts: Sequence[Cut]


class HitFileOptions(ClusterOptions, total=False):
    """The same, and how files are read and written."""

    #: Write the clusters as .csv or .h5, an image as .tif, or a report as .html.
    output: Inputs | None
    #: Write the time-of-flight spectrum as .csv, or as a _Spectra.txt file.
    spectrum: FilePath | None
    #: Write an image for each time-of-flight bin, in one file or as x_####.tif.
    stack: FilePath | None
    #: Write one int32 label for each hit, in the order of the input.
    labels: FilePath | None
    #: Write the hits with their labels as .csv or .h5.
    write_hits: FilePath | None
    #: Write the hot or noisy pixels, as a table that can be the mask.
    write_hot_mask: FilePath | None
    #: The pixels to leave out, as an image or a table of x and y.
    mask: Columns | ArrayLike | FilePath | None
    #: How the chips are arranged: each by itself, or four as a quad.
    layout: Literal["separate", "quad"]
    #: Width of the gap between the chips of a quad.
    gap: int
    #: The TDC edge that starts times of flight: rise1, fall1, rise2 or fall2.
    trigger: Literal["rise1", "fall1", "rise2", "fall2"]
    #: How late a hit may come in the data.
    max_delay: int | str
    #: A table of times to add to each column, or clock-phase.
    column_offsets: Columns | ArrayLike | FilePath | None
    #: A table of times to take away, by time over threshold.
    time_walk: Columns | ArrayLike | FilePath | None
    #: Pixet's calibration, for charges in keV: its .xml file, or a folder with a, b, c and t.
    energy: ArrayLike | FilePath | None
    #: A table's own names for the columns module, x, y, charge, time and event.
    columns: dict[str, str]
    #: Multiply a table's times by this before they are rounded to ticks.
    time_scale: float
    #: A table of the pixels' gains and pedestals, and of dead or noisy pixels.
    gains: Columns | FilePath | None
    #: How the gains make charges: plain, or in CMS's electrons with cms or cms-run2.
    gain_rule: Literal["plain", "cms", "cms-run2"]
    #: Number of the image's pixels along each side of a pixel of the detector.
    subpixels: int
    #: Width and height of a module, in pixels of the detector.
    image_size: int | tuple[int, int]
    #: Number of bins in the spectrum and the stack.
    tof_bins: int
    #: Start and end of the bins, like 1ms:20ms.
    tof_range: str | tuple[str, str]
    #: Make the bins' widths grow in step with the time of flight.
    tof_log: bool
