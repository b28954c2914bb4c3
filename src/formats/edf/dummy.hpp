/// The value by which an EDF file marks the pixels that were not measured.
#pragma once

#include <optional>
#include <span>

#include "formats/edf/header.hpp"

namespace braggart::edf {

struct Dummy {
  double value = 0;
  double tolerance = 0;
};

/// A dummy that cannot be told from 0 is the format's way to say that there is none.
std::optional<Dummy> dummy_of(const Header& header, std::vector<std::string>& warnings);

/// What mark_dummies() leaves. Integers of 8 bytes have no marker, so they become floats.
ElementType marked_type(ElementType stored);

/// Gives the dummies among the elements a value that is always masked.
void mark_dummies(std::span<std::byte> elements, ElementType stored, Dummy dummy);

}  // namespace braggart::edf
