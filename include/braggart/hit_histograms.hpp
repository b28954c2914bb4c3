/// \file
/// Images, spectra and the report, which are made of the clusters as they come.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "braggart/hit_files.hpp"

#pragma GCC visibility push(default)
namespace braggart {

/// The pixels in which the clusters' centroids are counted. Several modules lie one below the
/// other, in the order of their keys.
struct ImageBins {
  /// The pixels of the image along each side of a pixel of the detector.
  int subpixels = 1;
  /// A module's pixels. By default they are those that the input states, or as many as it fills.
  std::optional<Shape> sensor;
};

/// The bins of the times of flight. As in NumPy's `histogram`, a bin holds its start, and the last
/// bin holds its end too.
struct FlightBins {
  int count = 1000;             ///< The number of bins.
  double start = 0;             ///< The start of the first bin, in ns.
  std::optional<double> end;    ///< The end of the last, in ns; by default the triggers' period.
  bool is_logarithmic = false;  ///< Whether the bins' widths grow in step with the time of flight.
};

/// Opens a `.tif` image of 32-bit counts, with one count for each cluster.
std::unique_ptr<ClusterSink> open_image_writer(const std::filesystem::path& path,
                                               const ImageBins& bins = {});

/// Opens a time-of-flight spectrum: a `.csv` table, or a `.txt` file in the form of the
/// `_Spectra.txt` files of neutron imaging.
std::unique_ptr<ClusterSink> open_spectrum_writer(const std::filesystem::path& path,
                                                  const FlightBins& bins = {});

/// Opens a `.tif` file with one image for each bin of the times of flight, or one file for each bin
/// if the name is a template such as `run_####.tif`. A `_Spectra.txt` file is written beside it.
std::unique_ptr<ClusterSink> open_stack_writer(const std::filesystem::path& path,
                                               const ImageBins& image = {},
                                               const FlightBins& flights = {});

/// Opens an `.html` report with the hit map, the spectra, the rate and advice.
std::unique_ptr<ClusterSink> open_hit_report(const std::filesystem::path& path);

}  // namespace braggart
#pragma GCC visibility pop
