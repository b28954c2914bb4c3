#include <fmt/format.h>

#include "analysis/spot_columns.hpp"
#include "options.hpp"

namespace braggart::python {
namespace {

void raise(const char* name, const Error& error) {
  const nb::object kind = nb::module_::import_("braggart._errors").attr(name);
  PyErr_SetObject(kind.ptr(), text_of(error.what()).ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const SettingError& error) {
    raise("SettingError", error);
  } catch (const DeviceError& error) {
    raise("DeviceError", error);
  } catch (const Error& error) {
    raise("Error", error);
  }
}

/// What NumPy needs for the type of a row.
struct RowType {
  nb::handle fields;

  template <class Row, class Value>
  void operator()(const char* name, Value Row::* member) const {
    const Row row{};
    const char kind = std::is_floating_point_v<Value> ? 'f' : "ui"[std::is_signed_v<Value> ? 1 : 0];
    fields["itemsize"] = sizeof(Row);
    fields["names"].attr("append")(name);
    fields["formats"].attr("append")(fmt::format("{}{}", kind, sizeof(Value)));
    fields["offsets"].attr("append")(reinterpret_cast<const char*>(&(row.*member)) -
                                     reinterpret_cast<const char*>(&row));
  }
};

template <class ForEachColumn>
nb::dict row_type(const ForEachColumn& for_each_column) {
  nb::dict fields;
  for (const char* list : {"names", "formats", "offsets"}) fields[list] = nb::list();
  for_each_column(RowType{fields});
  return fields;
}

struct ProfileRow {
  double q;
  double mean;
  double spread;
  std::int64_t pixels;
};

}  // namespace

nb::object text_of(const std::string& message) {
  const std::string text = with_keywords(message);
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

nb::object bytes_of(const Profile& profile) {
  std::vector<ProfileRow> rows;
  rows.reserve(profile.rings.size());
  for (const ProfileRing& ring : profile.rings)
    rows.push_back({(static_cast<double>(rows.size()) + 0.5) * profile.ring_width, ring.mean(),
                    ring.spread(), ring.pixels});
  return bytes_of(std::move(rows));
}

nb::tuple frame_of(const FrameRecord& record, std::vector<SpotRow> spots) {
  return nb::make_tuple(to_json(record), bytes_of(std::move(spots)),
                        record.profile ? bytes_of(*record.profile) : nb::none());
}

}  // namespace braggart::python

NB_MODULE(_core, m) {  // NOLINT(performance-unnecessary-value-param)
  using namespace braggart;
  using namespace braggart::python;
  nb::set_leak_warnings(false);  // a daemon thread may well hold a finder to the end
  nb::register_exception_translator(translate);
  m.attr("version") = std::string(version());
  for (const bool is_indexed : {false, true}) {
    m.attr(is_indexed ? "indexed_spot_row" : "spot_row") = row_type([&](const RowType& add) {
      for_each_spot_column(
          [&](const SpotColumn& column, auto member, auto) { add(column.name, member); },
          is_indexed);
    });
  }
  m.attr("index_row") = row_type([](const RowType& add) {
    add("lattice", &SpotIndex::lattice);
    add("h", &SpotIndex::h);
    add("k", &SpotIndex::k);
    add("l", &SpotIndex::l);
  });
  m.attr("cluster_row") = row_type([](const RowType& add) { for_each_cluster_column(add); });
  m.attr("local_row") = row_type([](const RowType& add) { for_each_local_column(add); });
  m.attr("hit_row") = row_type([](const RowType& add) { for_each_hit_column(add); });
  m.attr("profile_row") = row_type([](const RowType& add) {
    add("q", &ProfileRow::q);
    add("mean", &ProfileRow::mean);
    add("spread", &ProfileRow::spread);
    add("pixels", &ProfileRow::pixels);
  });
  m.attr("options") = describe_options();
  nb::dict meanings;
  for_each_spot_column([&](const SpotColumn& column,
                           auto...) { meanings[column.name] = std::string(column.meaning); },
                       true);
  m.attr("spot_meanings") = meanings;
  m.def("gpus", [] {
    nb::list gpus;
    const GpuSupport support = without_gil(gpu_support);
    for (const Gpu& gpu : support.gpus) gpus.append(nb::make_tuple(gpu.index, gpu.name));
    return gpus;
  });
  add_finder(m);
  add_frames(m);
  add_run(m);
  add_index(m);
  add_hits(m);
  add_hit_runs(m);
}
