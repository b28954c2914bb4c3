"""The keywords and their types. `make tables` writes this file from src/options/."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from numpy.typing import ArrayLike

from ._values import FilePath, Geometry, Inputs, Pair


class Execution(TypedDict, total=False):
    """Where and how the work is done."""

    #: Where to work: auto, cpu, cpu:avx2, cuda or cuda:0,1.
    device: str
    #: Threads that read and process the input.
    threads: int
    #: Frames that a GPU takes at once, up to 16.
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
    #: Radii of the window around a pixel.
    kernel_size: int | tuple[int, int]
    #: How much rougher than Poisson noise a window must be, in sigmas.
    sigma_background: float
    #: How far above the window's mean a strong pixel must be, in sigmas.
    sigma_strong: float
    #: Fewest valid pixels in a window; 0 demands all.
    min_local: int
    #: A strong pixel is above this value.
    global_threshold: float
    #: Counts that one photon makes.
    gain: float
    #: Saturated pixels are strong, and flag their spot.
    keep_saturated: bool
    #: If False: never join the spots of a sweep's frames in 3D.
    join_frames: bool
    #: Neighbours of a pixel within a frame.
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
    #: Strong pixels that adaptive lets noise give a frame.
    false_pixels: float
    #: Width of a ring in q, in 1/Angstrom.
    ring_width: float
    #: pyFAI's polarisation factor, for the profile.
    polarization: float
    #: A strong pixel is above this value.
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
    #: Mask the pixels of a finer resolution, in Angstrom.
    d_min: float
    #: Mask the pixels of a coarser resolution, in Angstrom.
    d_max: float
    #: The power of two to whose multiples floats are rounded.
    float_step: float
    #: A Jungfrau's pedestals for its three gain stages, to convert raw frames.
    pedestal_map: Inputs | None
    #: A Jungfrau's gains for its three gain stages, in ADU/keV.
    gain_map: Inputs | None
    #: Take the geometry from a CrystFEL .geom, DIALS .expt or pyFAI .poni file.
    geometry: Geometry | FilePath | None
    #: The wavelength, in Angstrom.
    wavelength: float
    #: The distance from the sample to the detector's plane.
    distance: float
    #: The beam centre, in pixels from the outer corner of the first pixel.
    beam: Pair
    #: The size of a pixel, or its width and height.
    pixel_size: float | Pair
    #: A DIALS mask, or a frame in which non-zero means masked.
    mask: ArrayLike | FilePath | None
    #: Mask the polygon with these corners.
    mask_polygon: Sequence[Sequence[Pair]]
    #: Mask a rectangle, without its upper ends.
    mask_rectangle: Sequence[tuple[int, int, int, int]]
    #: Mask a circle, given in pixels.
    mask_circle: Sequence[tuple[float, float, float]]
    #: If False: give no profile and no ice score for single frames.
    profile: bool
    #: Find the crystals' lattices; each option of this group implies it.
    index: bool
    #: Index every frame as a still, whatever rotation its header has.
    stills: bool


class ReadOptions(TypedDict, total=False):
    """Which frames are read, and how."""

    #: Read only these image numbers, both included.
    images: tuple[int, int]
    #: Check the Content-MD5 of every CBF, even if it looks sound.
    verify: bool
    #: Divide the pixels of float frames by this.
    counts_per_photon: float
    #: The channel of a detector with several thresholds, by name or number.
    channel: str


class OutputOptions(TypedDict, total=False):
    """What a run writes."""

    #: Write a .csv, .jsonl, .h5, .refl, .cxi, .html, .expt, .sol or SPOT.XDS file.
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
    #: Print the time of each stage on standard error.
    timings: bool


class RunOptions(Options, ReadOptions, OutputOptions, total=False):
    """All the keywords of a run."""

    #: The cells of one scan, or of two at 90 degrees: x and y, then x and z.
    grid: tuple[int, int] | tuple[int, int, int]
    #: Every other line of the grid was taken backwards.
    snake: bool
    #: The lines of the grid are columns.
    vertical: bool
    #: Judge each sample by its own best cell.
    multi_sample: bool
    #: Wait for files that are still being written.
    follow: bool
    #: End after this long without a frame.
    timeout: float
    #: End after this many series of a stream.
    series: int
    #: Skip a stream's frames rather than hold the sender back.
    drop_when_late: bool
    #: Under mpirun or srun, run alone all the same.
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
    #: The distance from the sample to the detector's plane.
    distance: float
    #: The beam centre, in pixels from the outer corner of the first pixel.
    beam: Pair
    #: The size of a pixel, or its width and height.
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
    #: A cluster's charge is above this.
    charge_above: float
    #: The first and the last module.
    modules: tuple[int, int | None]


class ClusterOptions(Execution, total=False):
    """What decides the clusters."""

    #: Neighbours of a pixel.
    connectivity: Literal[4, 8]
    #: Greatest time between linked hits, in ticks or like 200ns.
    window: int | str | None
    #: What becomes of hits on one pixel, if there is no window.
    duplicates: Literal["keep", "drop"]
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
    #: A cluster's charge is above this.
    charge_above: float
    #: Limits for some modules only.
    cuts: Sequence[Cut]


class HitFileOptions(ClusterOptions, total=False):
    """The same, and how files are read and written."""

    #: Write the clusters as .csv or .h5.
    output: Inputs | None
    #: Write one int32 label for each hit, in the order of the input.
    labels: FilePath | None
    #: Write the hits with their labels as .csv or .h5.
    write_hits: FilePath | None
    #: Write a Timepix's hot pixels, as a table that can be the mask.
    write_hot_mask: FilePath | None
    #: How the chips are arranged.
    layout: Literal["separate", "quad"]
    #: The gap between the chips of a quad.
    gap: int
    #: The TDC edge that starts times of flight: rise1, fall1, rise2 or fall2.
    trigger: Literal["rise1", "fall1", "rise2", "fall2"]
    #: How late a hit may come in the data.
    max_delay: int | str
    #: The pixels to leave out, as an image or a table of x and y.
    mask: FilePath | None
    #: A table of times to add to each column, or clock-phase.
    column_offsets: FilePath | None
    #: A table of times to take away, by time over threshold.
    time_walk: FilePath | None
    #: A table's names for module, x, y, charge, time and event.
    columns: dict[str, str]
    #: Multiply a table's times by this before they are rounded to ticks.
    time_scale: float
