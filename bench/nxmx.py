"""Writes a long Eiger 16M data set from two chunks."""

from pathlib import Path

import h5py
import numpy as np

SHAPE = (4362, 4148)
DISTINCT = {"T16": 120, "E16": 720}  # 540 MB, which is more than a processor's cache holds


def write_data(folder: Path, distinct: int) -> None:
    """From 0.chunk and 1.chunk, which take turns every three images."""
    chunks = [(folder / f"{number}.chunk").read_bytes() for number in (0, 1)]
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_chunk((1, *SHAPE))
    # An installed plugin puts the first three values there itself.
    values = (0, 2) if h5py.h5z.filter_avail(32008) else (0, 4, 2, 0, 2)
    creation.set_filter(32008, h5py.h5z.FLAG_OPTIONAL, values)
    with h5py.File(folder / "data.h5", "w") as file:
        space = h5py.h5s.create_simple((distinct, *SHAPE))
        data = h5py.h5d.create(file.id, b"data", h5py.h5t.STD_U16LE, space, creation)
        for index in range(distinct):
            data.write_direct_chunk((index, 0, 0), chunks[index // 3 % 2])


def write_master(folder: Path, distinct: int, frames: int, width: float) -> Path:
    """A sweep that repeats those frames, with all that DIALS demands of NXmx."""
    path = folder / f"x_{frames}_master.h5"
    with h5py.File(path, "w") as file:

        def field(name: str, value: object, **attributes: object) -> None:
            file[f"entry/{name}"] = value
            file[f"entry/{name}"].attrs.update(attributes)

        def shift(name: str, value: float, vector: list[int], **attributes: object) -> None:
            field(
                f"instrument/detector/module/{name}",
                value,
                vector=vector,
                units="m",
                transformation_type="translation",
                **attributes,
            )

        layout = h5py.VirtualLayout((frames, *SHAPE), np.uint16)
        source = h5py.VirtualSource("data.h5", "data", (distinct, *SHAPE))
        for first in range(0, frames, distinct):
            count = min(distinct, frames - first)
            layout[first : first + count] = source[:count]
        file.create_group("entry/data").create_virtual_dataset("data", layout)

        field("definition", "NXmx")
        field("instrument/name", "benchmark")
        field("instrument/beam/incident_wavelength", 1.0, units="angstrom")
        for name, value in {
            "saturation_value": 65533,
            "bit_depth_readout": 16,
            "underload_value": 0,
            "sensor_material": "Si",
            "module/data_origin": (0, 0),
            "module/data_size": SHAPE,
        }.items():
            field(f"instrument/detector/{name}", value)
        field("instrument/detector/sensor_thickness", 0.00045, units="m")
        file.create_dataset(
            "entry/instrument/detector/pixel_mask",
            data=np.zeros(SHAPE, np.uint32),
            compression="gzip",
        )
        offset = "/entry/instrument/detector/module/module_offset"
        shift("module_offset", 0.2, [0, 0, 1], offset=[0.155, 0.163, 0], depends_on=".")
        shift("fast_pixel_direction", 75e-6, [-1, 0, 0], depends_on=offset)
        shift("slow_pixel_direction", 75e-6, [0, -1, 0], depends_on=offset)
        field("sample/depends_on", "/entry/sample/omega")
        field(
            "sample/omega",
            width * np.arange(frames),
            vector=[-1, 0, 0],
            units="deg",
            transformation_type="rotation",
            depends_on=".",
        )
        for name in ("", "data", "sample", "instrument", "instrument/beam", "instrument/detector"):
            file[f"entry/{name}"].attrs["NX_class"] = "NX" + (name.split("/")[-1] or "entry")
        file["entry/instrument/detector/module"].attrs["NX_class"] = "NXdetector_module"
    return path
