/// Writing HDF5 files: whole or not at all, and the same bytes for the same content.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "io/hdf5/node.hpp"
#include "io/output_file.hpp"

namespace braggart::hdf5 {

/// In memory and in the file. Text is a pointer to its characters.
template <class Value>
Id type_of() {
  if constexpr (std::same_as<Value, const char*>) {
    Id type = own(H5Tcopy(H5T_C_S1));
    check(H5Tset_size(type, H5T_VARIABLE));
    check(H5Tset_cset(type, H5T_CSET_UTF8));
    return type;
  } else if constexpr (std::floating_point<Value>) {
    return own(H5Tcopy(sizeof(Value) == 4 ? H5T_IEEE_F32LE : H5T_IEEE_F64LE));
  } else {
    Id type = own(H5Tcopy(std::is_signed_v<Value> ? H5T_STD_I64LE : H5T_STD_U64LE));
    check(H5Tset_size(type, sizeof(Value)));
    return type;
  }
}

/// For a new data set. It stores no times.
Id creation_list(const Extent& chunk = {});

/// One thread at a time may use it. All its data sets must be closed before commit().
class Output {
 public:
  explicit Output(const std::filesystem::path& path, OutputKind kind = OutputKind::results);

  [[nodiscard]] const std::filesystem::path& path() const { return file_.path(); }

  [[nodiscard]] ScratchFile scratch_file() const { return ScratchFile(file_); }

  /// Those on the way to it must be there.
  void add_group(const std::string& path) const;

  /// A data set with chunks can grow on every axis.
  [[nodiscard]] Id add_data_set(const std::string& path, const Id& type, const Extent& extent,
                                const Id& creation = creation_list()) const;

  /// Writes a box of a data set, which grows to hold it.
  void write(const Id& data_set, const Extent& start, const Extent& count,
             const void* values) const;

  void grow(const Id& data_set, const Extent& least) const;

  /// One whole chunk, as its filters would have left it.
  void write_chunk(const Id& data_set, const Extent& start, std::span<const std::byte> bytes) const;

  void rename(const std::string& from, const std::string& to) const;

  template <class Value>
  void add_attribute(const std::string& object, const std::string& name, Value value) const {
    add_attribute(object, name, type_of<Value>(), static_cast<const void*>(&value));
  }

  template <class Value>
  void add_scalar(const std::string& path, Value value) const {
    write(add_data_set(path, type_of<Value>(), {}), {}, {}, static_cast<const void*>(&value));
  }

  /// `/settings` and `/warnings`.
  void add_record(const std::string& settings, const std::vector<std::string>& warnings) const;

  /// Gives the root the attribute `partial`, which says how far the run got.
  void mark_as_part(const std::string& shortfall) const;

  void commit();

 private:
  void add_attribute(const std::string& object, const std::string& name, const Id& type,
                     const void* value) const;

  /// Throws if this call or an earlier write has failed.
  template <class Result>
  Result checked(Result result) const;

  /// Likewise, and closes the new object before it throws.
  [[nodiscard]] Id created(hid_t id) const;

  ReplacingFile file_;
  int error_ = 0;
  Id root_;
};

/// A data set of one axis that is written as it grows.
template <class Value>
class Column {
 public:
  Column(const Output& output, std::string path) : output_(output), path_(std::move(path)) {}

  void add(Value value) {
    held_.push_back(std::move(value));
    if (held_.size() == chunk_rows) flush(creation_list({chunk_rows}));
  }

  void add_all(std::span<const Value> values) {
    while (!values.empty()) {
      const auto part =
          values.first(std::min<std::size_t>(values.size(), chunk_rows - held_.size()));
      held_.insert(held_.end(), part.begin(), part.end());
      if (held_.size() == chunk_rows) flush(creation_list({chunk_rows}));
      values = values.subspan(part.size());
    }
  }

  /// A short column takes no more room than it needs.
  void close() {
    flush(creation_list());
    data_set_ = {};
  }

 private:
  static constexpr bool is_text = std::same_as<Value, std::string>;
  static constexpr hsize_t chunk_rows = is_text ? 1 << 10 : 1 << 15;
  using Stored = std::conditional_t<is_text, const char*, Value>;

  void flush(const Id& creation) {
    if (!data_set_)
      data_set_ = output_.add_data_set(path_, type_of<Stored>(), {held_.size()}, creation);
    if constexpr (is_text) {
      std::vector<const char*> texts;
      texts.reserve(held_.size());
      for (const std::string& text : held_) texts.push_back(text.c_str());
      output_.write(data_set_, {rows_}, {held_.size()}, static_cast<const void*>(texts.data()));
    } else {
      output_.write(data_set_, {rows_}, {held_.size()}, held_.data());
    }
    rows_ += held_.size();
    held_.clear();
  }

  const Output& output_;
  std::string path_;
  Id data_set_;
  std::vector<Value> held_;
  hsize_t rows_ = 0;
};

}  // namespace braggart::hdf5
