/// From keywords to settings. An unknown keyword, or a value of the wrong type, is a TypeError.
#pragma once

#include "common.hpp"

namespace braggart::python {

struct FindOptions {
  explicit FindOptions(const nb::dict& given);

  Settings settings;
  Execution execution;
};

SourceOptions source_options(const nb::dict& given);

struct ClusterOptions {
  ClusterOptions(const nb::dict& given, bool is_for_files);

  ClusterSettings settings;
  HitInputOptions input;
  Execution execution;
};

}  // namespace braggart::python
