"""Writes EDF files without any of the product's code."""

from cbf_files import two_spots

TYPES = {
    "i1": "SignedByte",
    "u1": "UnsignedByte",
    "i2": "SignedShort",
    "u2": "UnsignedShort",
    "i4": "SignedInteger",
    "u4": "UnsignedInteger",
    "i8": "Signed64",
    "u8": "Unsigned64",
    "f4": "FloatValue",
    "f8": "DoubleValue",
}
SAXS = {
    "PSize_1": 1e-4,
    "PSize_2": 2e-4,
    "Center_1": 30,
    "Center_2": 20.5,
    "SampleDistance": 0.02,
    "WaveLength": 1e-10,
}


def header(line_end="\n", **keys):
    """A key of None is left out."""
    lines = [f"{key} = {value} ;" for key, value in keys.items() if value is not None]
    text = line_end.join(["{", *lines, ""])
    ending = "}" + line_end
    return (text + " " * (-len(text + ending) % 512) + ending).encode()


def edf(pixels, **keys):
    usual = {
        "HeaderID": "EH:000001:000000:000000",
        "ByteOrder": "HighByteFirst" if pixels.dtype.byteorder == ">" else "LowByteFirst",
        "DataType": TYPES[pixels.dtype.str[1:]],
        "Dim_1": pixels.shape[1],
        "Dim_2": pixels.shape[0],
        "Size": pixels.nbytes,
    }
    return header(**usual | keys) + pixels.tobytes()


def seeds():
    small = two_spots()[6:14, :8]
    yield from (edf(small.astype(dtype), Dummy=90) for dtype in ("u1", ">i2", "i4", ">u8", "f4"))
    yield edf(small, **SAXS, Offset_1=2, DetectorRotation_1="0_deg", ProjectionType="Saxs")
    yield edf(small, Compression="None", Dim_3=1, DataType="SignedLong") * 3
    general = header(EDF_DataFormatVersion=2.4, EDF_BinarySize=0, **SAXS)
    yield general + edf(small, line_end="\r\n") + edf(small, EDF_DataBlockID="1.Image.Error")
