// The options that decide which spots a frame has.

#include "options/find.hpp"
#include "options/spot_values.hpp"

namespace braggart::options {
namespace {

constexpr Range pixel_values{.low = 0, .high = 0x1p32};

Section thresholds(Settings& settings) {
  Dispersion& own = settings.dispersion;
  return {
      "Thresholds",
      Scope::spots,
      {
          {"algorithm", "NAME", choice(settings.algorithm, algorithm_names),
           "The algorithm: dispersion_extended, dispersion, adaptive or peakfinder8", "",
           "The other options of this group, except the gain, are for the two dispersion "
           "algorithms"},
          {"kernel_size", "Y [X]", kernel_radii(own.kernel_size),
           "Radii of the window around each pixel, along y and x", "",
           "They are 1 to 32, slow axis first as in DIALS, so the default window is 7 × 7 pixels. "
           "A GPU is fastest with the default, and several times slower with radii above 7",
           unless_dispersion},
          {"sigma_background", "B", number(own.sigma_background, not_negative),
           "Sigmas by which a window's variance over its mean must exceed that of Poisson noise",
           "", "", unless_dispersion},
          {"sigma_strong", "S", number(own.sigma_strong, not_negative),
           "Sigmas by which a strong pixel must exceed its window's mean", "", "",
           unless_dispersion},
          {"min_local", "N", number(own.min_local),
           "Fewest valid pixels in a window; 0 demands that all are valid", "", "",
           unless_dispersion},
          {"global_threshold", "V", number(own.global_threshold, pixel_values),
           "Value that a strong pixel must exceed", "", "", unless_dispersion},
          {"gain", "G", number(own.gain, positive), "Number of counts that one photon makes",
           "the file's",
           "It replaces the file's gain in the thresholds only. Without either, the gain is 1, or "
           "the ring algorithms [estimate it](algorithms.md#the-gain)",
           unless_counting_photons},
          {"keep_saturated", "", flag(settings.keep_saturated),
           "Count saturated pixels as strong, and flag their spots", "",
           "They count as the top of the trusted range", unless_dispersion},
      }};
}

Section spots(Settings& settings) {
  SpotFilter& filter = settings.filter;
  return {
      "Spots",
      Scope::spots,
      {
          {.keyword = "join_frames",
           .value = flag(settings.join_frames),
           .help = "Never join the spots of a sweep's frames in 3D",
           .more = "`peakfinder8` never joins them",
           .why_idle = unless_joining,
           .own_name = "2d",
           .flag_says_false = true},
          {"connectivity", "4|8", either(settings.connectivity, 4, 8),
           "Number of neighbours that a pixel has within a frame", "4; 8 for the ring algorithms"},
          {.keyword = "min_spot_size",
           .placeholder = "N",
           .value = number(filter.min_spot_size, {.low = 1}),
           .help = "Fewest pixels in a spot",
           .by_default = "3; 6 for a CCD; 2 for the ring algorithms",
           .alias = "min_pix_count"},
          {.keyword = "max_spot_size",
           .placeholder = "N",
           .value = number(filter.max_spot_size),
           .help = "Most pixels in a spot",
           .by_default = "1000; 200 for peakfinder8",
           .alias = "max_pix_count"},
          {"max_separation", "D", number(filter.max_separation, not_negative),
           "Greatest distance from a spot's brightest pixel to its centroid; 0 for any",
           "2; 0 for the ring algorithms"},
          {"exclude_ice", "", flag(filter.exclude_ice), "Drop the spots that lie on ice rings"},
          {.keyword = "min_spots",
           .placeholder = "N",
           .value = number(settings.min_spots, {.low = 0}),
           .help = "Fewest spots that make a frame a hit",
           .more = "In a grid scan, a crystal needs at least one frame with this many spots",
           .why_idle = unless_hits,
           .alias = "min_peaks"},
      }};
}

Section rings(Settings& settings) {
  return {
      "Rings",
      Scope::spots,
      {
          {"false_pixels", "N", number(settings.false_pixels, {.low = 1, .high = 1e9}),
           "Expected number of false strong pixels per frame, which sets the threshold of adaptive",
           "", "", unless_adaptive},
          {"ring_width", "Q", number(settings.rings.width, positive),
           "Width of a ring in q, in 1/Angstrom", "",
           "It is for `adaptive` and the profile, and q = 4π sin θ / λ", unless_rings},
          {"polarization", "F", number(settings.rings.polarization, {.low = -1, .high = 1}),
           "pyFAI's polarisation factor, for the profile", "the file's, else 0.99", "",
           unless_profile},
      }};
}

Section peakfinder8(Peakfinder8& own) {
  return {"peakfinder8",
          Scope::spots,
          {
              {"threshold", "V", number(own.threshold, pixel_values),
               "Value that a strong pixel must exceed", "set for each ring from its photon noise",
               "CrystFEL's default is 800; see [Algorithms](algorithms.md#peakfinder8)",
               unless_peakfinder8},
              {"min_snr", "S", number(own.min_snr, not_negative),
               "Least signal-to-noise ratio of a strong pixel and of a peak", "", "",
               unless_peakfinder8},
              {"local_bg_radius", "R",
               number(own.local_bg_radius, {.low = 1, .high = max_kernel_radius}),
               "Half the radius of the disc that gives a peak's background", "", "",
               unless_peakfinder8},
              {"min_res", "PIXELS", number(own.min_res, not_negative),
               "Least distance of a peak from the beam", "", "", unless_peakfinder8},
              {"max_res", "PIXELS", number(own.max_res, not_negative),
               "Greatest distance of a peak from the beam; 0 for any", "", "", unless_peakfinder8},
          }};
}

Section valid_pixels(Settings& settings) {
  return {"Valid pixels",
          Scope::spots,
          {
              {"trusted_range", "LO HI", value_range(settings.trusted_range),
               "Least and greatest valid pixel value", "the file's"},
              {"d_min", "A", number(settings.d_min, not_negative),
               "Mask the pixels of a finer resolution than this, in Angstrom", "",
               "This needs the geometry"},
              {"d_max", "A", number(settings.d_max, positive),
               "Mask the pixels of a coarser resolution than this, in Angstrom", "",
               "This needs the geometry"},
          }};
}

Section floats(SpotRequest& request) {
  Value step = number(request.settings.float_step);
  step.check = [&size = request.settings.float_step] {
    int exponent = 0;
    if (size && (std::frexp(*size, &exponent) != 0.5 || std::abs(exponent) > 60))
      fail<SettingError>("must be a power of two, such as 0.0625, and not {}", *size);
  };
  return {"Floats and raw frames",
          Scope::spots,
          {
              {"float_step", "S", step,
               "Round float pixels to multiples of this step, which must be a power of two",
               "about 1/256 of a photon", "See [Floats](serial.md#floats)"},
              {"pedestal_map", "FILE", paths(request.pedestal_files),
               "A Jungfrau's pedestals for its three gain stages, to convert raw frames", "",
               "See [Raw Jungfrau frames](serial.md#raw-jungfrau-frames)"},
              {"gain_map", "FILE", paths(request.gain_files),
               "A Jungfrau's gains for its three gain stages, in ADU/keV"},
          }};
}

Section geometry(SpotRequest& request) {
  Geometry& own = request.settings.geometry;
  return {"Geometry, in place of the file's",
          Scope::spots,
          {
              {.keyword = "geometry",
               .placeholder = "FILE",
               .value = typed("Geometry | FilePath", path(request.geometry_file)),
               .help = "Take the geometry from a CrystFEL .geom, DIALS .expt or pyFAI .poni file",
               .more = "It gives the panels, the wavelength and the sensor. A [`.geom`](serial.md) "
                       "also says "
                       "where the frames are. The other options of this group apply on top of it",
               .alias = "g"},
              {"wavelength", "A", number(own.wavelength, positive), "The wavelength, in Angstrom"},
              {"distance", "MM", number(own.distance, positive),
               "The distance from the sample to the detector's plane, in mm", "",
               "A tilted detector keeps its tilt, and its distance is along its normal"},
              {"beam", "X Y", pair(own.beam, any_sign),
               "The beam centre, in pixels from the outer corner of the first pixel"},
              {"pixel_size", "MM[,MM]", pair(own.pixel_size, positive, true),
               "The size of a pixel in mm, or its width and height"},
          }};
}

Section masks(SpotRequest& request) {
  MaskShapes& shapes = request.settings.mask_shapes;
  return {
      "Masks",
      Scope::spots,
      {
          {"mask", "FILE", typed("ArrayLike | FilePath", path(request.mask_file)),
           "A DIALS mask, or a frame in which non-zero means masked", "",
           "The frame is any input of the frames' shape, as in NXmx and pyFAI; see "
           "[Formats](formats.md#masks). It adds to the file's own mask"},
          {"mask_polygon", "X Y X Y X Y...", polygons(shapes.polygons),
           "Mask the polygon with these corners", "",
           "It holds the pixels whose centres are inside, by the even-odd rule. Each shape is in "
           "pixels of the whole frame, and masks what DIALS's `untrusted` does"},
          {"mask_rectangle", "X0 X1 Y0 Y1", rectangles(shapes.rectangles),
           "Mask the pixels with X0 <= x < X1 and Y0 <= y < Y1"},
          {"mask_circle", "X Y R", circles(shapes.circles), "Mask a circle, given in pixels", "",
           "It holds the pixels whose indices are less than R from (X, Y)"},
      }};
}

}  // namespace

Table threshold_options(Settings& settings) {
  return {thresholds(settings), spots(settings), rings(settings), peakfinder8(settings.peakfinder8),
          valid_pixels(settings)};
}

Table spot_options(SpotRequest& request) {
  return threshold_options(request.settings) +
         Table{floats(request), geometry(request), masks(request)};
}

Section geometry_options(SpotRequest& request) { return geometry(request); }

}  // namespace braggart::options
