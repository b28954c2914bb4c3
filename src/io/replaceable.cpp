#include "io/replaceable.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <array>

#include "base/descriptor.hpp"
#include "base/fail.hpp"
#include "base/text.hpp"
#include "io/being_written.hpp"
#include "io/hdf5/driver.hpp"
#include "io/hdf5/node.hpp"

namespace braggart {
namespace {

namespace fs = std::filesystem;

/// Why a file must stay, or nothing if it may go.
using Objection = std::optional<std::string_view>;

constexpr std::string_view holds_hits = "is a table of hits";

/// Enough to get past any header of text.
constexpr std::size_t sample_bytes = 1 << 16;

std::string sample_of(const Descriptor& file, std::size_t offset = 0) {
  std::string bytes(sample_bytes, '\0');
  bytes.resize(file.read_at(offset, std::as_writable_bytes(std::span(bytes))));
  return bytes;
}

bool has_text(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// HDF5's writers hold such a lock, which other hosts see too.
bool is_locked(const Descriptor& file) {
  return flock(file.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

/// Permissions do not bind root, but a file that nobody may write is meant to stay.
bool is_write_protected(const fs::path& path) {
  constexpr fs::perms any_write =
      fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
  return (fs::status(path).permissions() & any_write) == fs::perms::none ||
         access(path.c_str(), W_OK) != 0;
}

Objection objection_to_hdf5(const fs::path& path, OutputKind kind) try {
  const hdf5::Node root(hdf5::open_file(path), "/");
  if (root.attribute("creator").text() != "braggart")
    return "is an HDF5 file that braggart did not write";
  if (kind != OutputKind::hits && root.at("hits")) return holds_hits;
  return std::nullopt;
} catch (const Error&) {
  return "is an HDF5 file that cannot be opened, and may hold data";
}

/// Whether it is an array of labels, which has one axis, or a mask of zeros and ones.
bool is_labels_or_mask(const Descriptor& file, std::string_view start) {
  const std::string_view header = start.substr(0, start.find('\n', 10) + 1);
  if (has_text(header, "'<i4'")) return has_text(header, ",)");
  if (!has_text(header, "'|u1'") && !has_text(header, "'|b1'")) return false;
  for (std::size_t offset = header.size(); offset < file.size(); offset += sample_bytes) {
    if (sample_of(file, offset).find_first_not_of("\0\1", 0, 2) != std::string::npos) return false;
  }
  return true;
}

bool is_row_of_numbers(std::string_view line) {
  const std::vector<std::string_view> fields = split(line, ",;|\t \"");
  const auto numbers = std::ranges::count_if(
      fields, [](std::string_view field) { return to_number<double>(field).has_value(); });
  return numbers >= 2 && 2 * numbers >= std::ssize(fields);
}

/// A line of CrystFEL's solutions: a file, an event, 11 numbers and a lattice.
bool is_solution(std::string_view line) {
  const std::vector<std::string_view> fields = split(line, " ");
  return fields.size() >= 14 && fields[fields.size() - 13].starts_with("//");
}

/// Each of our tables has columns of its own, which survive a spreadsheet.
bool is_own_header(std::string_view line) {
  const std::vector<std::string_view> fields = split(line, ",;\t\" ");
  const auto has = [&](auto... names) { return ((std::ranges::count(fields, names) > 0) && ...); };
  return has("sweep", "z0", "z1") || has("peak_charge", "peak_time") || has("sum_normalization") ||
         has("x", "y", "share") || has("tof_start_ns", "tof_end_ns") ||
         (fields.size() == 2 && has("shutter_time", "counts"));
}

Objection objection_to_text(const fs::path& path, std::string_view text, OutputKind kind) {
  if (text.starts_with("event,module,x,y,time,charge,label"))
    return kind == OutputKind::hits ? Objection() : holds_hits;
  const std::vector<std::string_view> lines = split(text, "\r\n");
  if (std::ranges::none_of(lines, is_row_of_numbers) || text.starts_with('{') ||
      text.starts_with('<') || is_own_header(lines.front()) || is_solution(lines.front()) ||
      lower_case(fs::canonical(path).extension().string()) == ".xds")
    return std::nullopt;
  return "is a table of numbers that braggart did not write, and may hold hits";
}

Objection objection_to_content(const fs::path& path, const Descriptor& file, OutputKind kind) {
  const std::string start = sample_of(file);
  if (has_text(start, "\x89HDF\r\n")) return objection_to_hdf5(path, kind);
  if (start.starts_with("\x93NUMPY"))
    return is_labels_or_mask(file, start) ? Objection() : "is a NumPy array that may hold frames";
  if (start.starts_with("\x89PNG") || has_text(start.substr(0, 32), "dials::af::reflection_table"))
    return std::nullopt;
  if (start.starts_with("II") &&
      has_text(sample_of(file, file.size() - start.size()), own_image_mark))
    return std::nullopt;
  const auto is_binary = [](unsigned char byte) { return byte < '\a'; };
  if (std::ranges::any_of(start, is_binary)) return "is a binary file that may hold data";
  return objection_to_text(path, start, kind);
}

Objection objection_to(const fs::path& path, OutputKind kind) {
  if (is_write_protected(path)) return "is write-protected";
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return "cannot be read to see whether it holds data";
  // A caller may well hold an empty temporary file open, and pass its name.
  if (is_locked(file) || (file.size() > 0 && has_writer(file)))
    return "is being written by another program";
  return objection_to_content(path, file, kind);
}

}  // namespace

void check_replaceable(const fs::path& path, OutputKind kind) {
  std::error_code ignored;  // opening the file will report it
  if (!fs::is_regular_file(path, ignored)) return;
  if (const Objection objection = objection_to(path, kind)) {
    fail<SettingError>("{} {}, so it is not replaced; choose another name, or remove the file",
                       path.string(), *objection);
  }
}

}  // namespace braggart
