# Embeds page.html, with each file in place of its name, and split where the report's JSON goes.
function(embed_page target)
  set(folder ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  foreach(file page.html page.css elements.js charts.js viewer.js grid.js lattices.js sections.js spots.js hits.js page.js)
    file(READ ${folder}/${file} ${file})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${file})
  endforeach()
  set(json [[)page"; const std::string_view page_end = R"page(]])
  string(CONFIGURE "${page.html}" page @ONLY)
  file(CONFIGURE OUTPUT report_page.cpp @ONLY CONTENT [[
#include "report/page.hpp"
namespace braggart::report {
const std::string_view page_start = R"page(@page@)page";
}
]])
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/report_page.cpp)
endfunction()
