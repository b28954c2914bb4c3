#include "analysis/links.hpp"

#include <utility>

namespace braggart {

std::vector<Link> links_between(std::span<const Run> earlier, std::span<const Run> later) {
  std::vector<Link> links;
  // Most contacts repeat the last one of their component, a row further down.
  std::vector<std::uint32_t> last_partner(later.size(), ~0U);
  for_each_contact(earlier, later, {.rows = 0, .reach = 0}, [&](std::uint32_t i, std::uint32_t j) {
    const Link link{.earlier = earlier[i].component, .later = later[j].component};
    if (std::exchange(last_partner[link.later], link.earlier) != link.earlier)
      links.push_back(link);
  });
  return links;
}

}  // namespace braggart
