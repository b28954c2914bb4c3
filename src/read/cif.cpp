#include "read/cif.hpp"

#include <gemmi/cif.hpp>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace braggart {

Cif::Cif(const std::string& text) {
  namespace cif = gemmi::cif;
  cif::Document document;
  try {
    // Not cif::read_string(), which also refuses the repeated tags of hand-edited templates.
    tao::pegtl::memory_input<> input(text, "CIF");
    cif::parse_input(document, input);
  } catch (const std::runtime_error& error) {
    fail("{}", excerpt(error.what()));
  }
  if (document.blocks.empty()) return;
  for (const cif::Item& item : document.blocks.front().items) {
    if (item.type == cif::ItemType::Pair) {
      columns_[lower_case(item.pair[0])] = {cif::as_string(item.pair[1])};
    } else if (item.type == cif::ItemType::Loop) {
      for (std::size_t column = 0; column < item.loop.width(); ++column) {
        std::vector<std::string>& values = columns_[lower_case(item.loop.tags[column])] = {};
        for (std::size_t row = 0; row < item.loop.length(); ++row) {
          values.push_back(cif::as_string(item.loop.val(row, column)));
        }
      }
    }
  }
}

std::size_t Cif::rows(const std::string& tag) const {
  const auto column = columns_.find(tag);
  return column == columns_.end() ? 0 : column->second.size();
}

std::string_view Cif::text(const std::string& tag, std::size_t row) const {
  return row < rows(tag) ? std::string_view(columns_.at(tag)[row]) : std::string_view();
}

std::optional<double> Cif::number(const std::string& tag, std::size_t row) const {
  const std::string_view value = text(tag, row);
  if (value.empty()) return std::nullopt;
  const auto result = to_number<double>(value.substr(0, value.find('(')));  // 1.5(2) has an error
  constexpr double absurd = 1e15;
  if (!result || std::abs(*result) > absurd) fail("{} is '{}'", tag, excerpt(value));
  return result;
}

std::optional<std::size_t> Cif::find(const std::string& tag, std::string_view value) const {
  const std::string wanted = lower_case(value);
  for (std::size_t row = 0, end = rows(tag); row < end; ++row) {
    if (lower_case(text(tag, row)) == wanted) return row;
  }
  return std::nullopt;
}

}  // namespace braggart
