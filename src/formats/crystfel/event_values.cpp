#include "formats/crystfel/event_values.hpp"

#include "base/text.hpp"
#include "formats/hdf5/data_set.hpp"

namespace braggart::crystfel {

std::optional<double> EventValues::at(const std::string& path, const Event& event) const {
  const auto read = [&] {
    const hdf5::Node node = root_.at(event.fill(path));
    const auto array = std::make_shared<Array>();
    if (!node.is_data_set()) return array;
    array->extent = node.extent();
    if (node.has_numbers()) array->numbers = hdf5::DataSet(node).numbers();
    for (const std::string& text : node.texts())
      array->numbers.push_back(to_number<double>(trim(text)).value_or(NAN));
    return array;
  };
  std::shared_ptr<const Array> array;
  if (path.find('%') == npos) {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<const Array>& kept = arrays_[path];
    array = kept = kept ? kept : read();
  } else {
    array = read();
  }
  // The event's numbers index the axes in turn, but for those of length 1.
  std::size_t place = 0;
  auto number = event.numbers.begin();
  for (const hsize_t length : array->extent) {
    if (length == 1) continue;
    if (number == event.numbers.end() || *number >= length) return std::nullopt;
    place = place * length + *number++;
  }
  return array->numbers.empty() ? std::nullopt : std::optional(array->numbers[place]);
}

std::vector<double> EventValues::quantities(const Event& event) const {
  std::vector<double> values;
  for (const GeomQuantity& quantity : geom_.quantities) {
    const std::optional<double> number =
        quantity.path.empty() ? quantity.number : at(quantity.path, event);
    const bool is_length = quantity.kind == GeomQuantity::Kind::length;
    if (!number || !std::isfinite(quantity.value_of(*number)) || (!is_length && *number <= 0)) {
      const bool is_shift = is_length && values.size() < Geom::clen;
      fail("{} ({}, line {}) {} for this event{}", quantity.path, geom_.file, quantity.line,
           number ? fmt::format("is {:g}", *number) : "has no number",
           is_shift ? ""
                    : fmt::format("; {} would replace it",
                                  is_length ? option("distance") : option("wavelength")));
    }
    values.push_back(quantity.value_of(*number));
  }
  return values;
}

void EventValues::describe(const Event& event, FrameHeader& header) const {
  const auto first_of =
      [&](std::initializer_list<std::string> paths) -> std::optional<std::int64_t> {
    for (const std::string& path : paths) {
      if (const std::optional<double> number = at(path, event);
          number && std::abs(*number) <= 0x1p53 && *number >= 0)
        return static_cast<std::int64_t>(*number);
    }
    return std::nullopt;
  };
  const std::string& data = geom_.planes.front().path;
  const std::string beside = data.substr(0, data.rfind('/') + 1);
  // The European XFEL's, SwissFEL's and Cheetah's at LCLS, and last those of our own files.
  header.train = first_of({"/entry_1/trainId", "/entry_1/result_1/train_id"});
  header.pulse = first_of(
      {"/entry_1/pulseId", beside + "pulse_id", "/LCLS/fiducial", "/entry_1/result_1/pulse_id"});
  header.is_high_gain = first_of({beside + "daq_rec"}).value_or(0) % 2 == 1;
}

}  // namespace braggart::crystfel
