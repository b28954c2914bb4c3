#include "report/page.hpp"

#include "base/text.hpp"

namespace braggart::report {

Json settings_table(const std::string& settings) {
  Json table = Json::parse(settings);
  for (Json& value : table) {
    if (!value.empty())
      value = shortened(value.is_string() ? value.get<std::string>() : value.dump());
  }
  return table;
}

void write_page(ReplacingFile& file, const Json& report) {
  file.write(page_start);
  // So that no text can end the element that the JSON stands in.
  file.write(replaced(json_text(report), "<", "\\u003c"));
  file.write(page_end);
  file.commit();
}

}  // namespace braggart::report
