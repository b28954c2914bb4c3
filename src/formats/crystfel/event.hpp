/// CrystFEL's names for the frames of a file, and its lists of them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace braggart::crystfel {

/// "PATH//INDEX": what replaces each % of the data's path, and then the place on each % axis.
struct Event {
  std::vector<std::string> names;
  std::vector<std::uint64_t> numbers;

  /// Throws if the text is no event.
  static Event named(std::string_view text);

  /// A path with these names in place of its %. Throws if they are too few.
  [[nodiscard]] std::string fill(std::string_view path) const;
};

/// The events of one file, in order. It takes room for each group, and not for each event.
class EventTable {
 public:
  /// Adds an event for each place within the extent, which may have no axes.
  void add(std::string names, std::vector<std::uint64_t> extent);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::string name(std::size_t index) const;

 private:
  struct Group {
    std::size_t first = 0;
    std::string names;
    std::vector<std::uint64_t> extent;
  };
  std::vector<Group> groups_;
  std::size_t size_ = 0;
};

struct ListedEvent {
  std::string file;
  std::string event;  ///< Empty for all events of the file.
};

/// Whether an input is a list, by its name.
bool is_event_list(std::string_view name);

inline constexpr std::size_t max_list_bytes = std::size_t{1} << 30;

/// Each line is a file, or a file and an event. Throws with the number of a line that is neither.
std::vector<ListedEvent> parse_event_list(std::string_view text);

}  // namespace braggart::crystfel
