"""The exceptions and warnings."""

import re


class Error(RuntimeError):
    """Something could not be done, such as reading a damaged file."""


class SettingError(Error, ValueError):
    """An argument makes no sense."""


class DeviceError(Error):
    """A GPU is missing or has failed."""


class DataWarning(UserWarning):
    """The input is odd, or a part of it could not be used."""


# These names stay the same from one release of Debian or Ubuntu to the next.
_PACKAGES = {
    "libbz2": "libbz2-dev",
    "libcbor": "libcbor-dev",
    "libdeflate": "libdeflate-dev",
    "libfmt": "libfmt-dev",
    "libhdf5": "libhdf5-dev",
    "libhwy": "libhwy-dev",
    "libmd": "libmd-dev",
    "libpng16": "libpng-dev",
    "libtiff": "libtiff-dev",
    "libzmq": "libzmq3-dev",
    "libzstd": "libzstd-dev",
}


def explain_missing_library(error: ImportError) -> ImportError:
    """The same error, with the package to install if it is about a system library."""
    match = re.match(r"(lib[a-z0-9]+)\S*: cannot open shared object", str(error))
    if not match or match[1] not in _PACKAGES:
        return error
    return ImportError(f"{error}. On Debian or Ubuntu: sudo apt-get install {_PACKAGES[match[1]]}")
