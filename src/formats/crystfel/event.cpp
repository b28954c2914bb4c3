#include "formats/crystfel/event.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "formats/stack.hpp"

namespace braggart::crystfel {

Event Event::named(std::string_view text) {
  const std::size_t middle = text.find("//");
  if (middle == npos) fail("'{}' is not an event such as //17 or tag-99//", excerpt(text));
  Event event;
  for (const std::string_view name : split(text.substr(0, middle), "/"))
    event.names.emplace_back(name);
  for (const std::string_view word : split(text.substr(middle), "/")) {
    const std::optional<std::uint32_t> number = to_number<std::uint32_t>(word);
    if (!number) fail("'{}' is not an event such as //17 or tag-99//", excerpt(text));
    event.numbers.push_back(*number);
  }
  return event;
}

std::string Event::fill(std::string_view path) const {
  std::string filled;
  for (auto name = names.begin(); const char letter : path) {
    if (letter == '%' && name == names.end()) fail("the event has no name for the % of {}", path);
    letter == '%' ? filled += * name++ : filled += letter;
  }
  return filled;
}

void EventTable::add(std::string names, std::vector<std::uint64_t> extent) {
  double count = 1;
  for (const std::uint64_t length : extent) count *= static_cast<double>(length);
  if (count + static_cast<double>(size_) > max_stack_frames)
    fail("the file holds more than the limit of {} events", max_stack_frames);
  if (count == 0) return;
  groups_.push_back({.first = size_, .names = std::move(names), .extent = std::move(extent)});
  size_ += static_cast<std::size_t>(count);
}

std::string EventTable::name(std::size_t index) const {
  const Group& group = *std::prev(std::ranges::upper_bound(groups_, index, {}, &Group::first));
  std::vector<std::uint64_t> numbers(group.extent.size());
  std::size_t rest = index - group.first;
  for (std::size_t axis = numbers.size(); axis-- > 0; rest /= group.extent[axis])
    numbers[axis] = rest % group.extent[axis];
  return fmt::format("{}//{}", group.names, fmt::join(numbers, "/"));
}

bool is_event_list(std::string_view name) {
  const std::string lower = lower_case(name);
  return lower.ends_with(".lst") || lower.ends_with(".list") || lower.ends_with(".txt");
}

std::vector<ListedEvent> parse_event_list(std::string_view text) {
  std::vector<ListedEvent> list;
  for_each_line(text, [&](std::string_view line, int number) {
    line = trim(line);
    if (line.empty() || line.starts_with('#') || line.starts_with(';')) return;
    // A file's name may hold spaces, so only a last word with // in it is an event.
    const std::size_t gap = line.find_last_of(" \t");
    const bool has_event = gap != npos && line.find("//", gap) != npos;
    const std::string_view event = has_event ? line.substr(gap + 1) : "";
    if (has_event) naming_file(fmt::format("line {}", number), [&] { return Event::named(event); });
    list.push_back({.file = std::string(trim(has_event ? line.substr(0, gap) : line)),
                    .event = std::string(event)});
  });
  if (list.empty()) fail("the list names no file");
  return list;
}

}  // namespace braggart::crystfel
