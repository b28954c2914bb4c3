#include "hits/cpu/crowd.hpp"

#include <algorithm>
#include <array>

namespace braggart::cpu {
namespace {

template <class Number>
struct Extent {
  Number low;
  Number high;

  Extent(std::span<const Site> sites, Number Site::* axis) : low(sites[0].*axis), high(low) {
    for (const Site& site : sites) {
      low = std::min(low, site.*axis);
      high = std::max(high, site.*axis);
    }
  }

  [[nodiscard]] Number length() const { return high - low; }

  [[nodiscard]] Number gap_to(const Extent& other) const {
    const Number later_start = std::max(low, other.low);
    return later_start - std::min({later_start, high, other.high});
  }
};

struct SiteBox {
  std::span<Site> sites;
  Extent<double> x{sites, &Site::x};
  Extent<double> y{sites, &Site::y};
  Extent<std::uint64_t> time{sites, &Site::time};
  std::size_t first_half = 0;  ///< 0 until the box is halved. The second half follows the first.
  bool is_one_set = false;
};

class CrowdTree {
 public:
  CrowdTree(std::span<Site> sites, const HitRule& rule, DisjointSets& sets)
      : rule_(rule), sets_(sets), boxes_{SiteBox{sites}} {}

  // NOLINTBEGIN(misc-no-recursion): the tree is at most 29 boxes deep
  void link_within(std::size_t number) {
    const SiteBox box = boxes_[number];
    if (is_smaller_than_link(box)) {
      for (const Site& site : box.sites) sets_.join(box.sites[0].index, site.index);
      boxes_[number].is_one_set = true;
    } else if (box.sites.size() * box.sites.size() <= 2 * few_pairs) {
      for (std::size_t i = 1; i < box.sites.size(); ++i)
        link_pairs(box.sites.subspan(i, 1), box.sites.first(i));
      boxes_[number].is_one_set = std::ranges::all_of(
          box.sites, [&](const Site& site) { return sets_.root(site.index) == root_of(box); });
    } else {
      const std::size_t half = halve(number);
      link_within(half);
      link_within(half + 1);
      link_between(half, half + 1);
      boxes_[number].is_one_set = are_one_set(boxes_[half], boxes_[half + 1]);
    }
  }

 private:
  static constexpr std::size_t few_pairs = 256;

  void link_between(std::size_t one, std::size_t other) {
    const SiteBox& a = boxes_[one];
    const SiteBox& b = boxes_[other];
    if (a.time.gap_to(b.time) > rule_.window ||
        !rule_.distance.covers(a.x.gap_to(b.x), a.y.gap_to(b.y)) || are_one_set(a, b))
      return;
    if (a.sites.size() * b.sites.size() <= few_pairs) {
      link_pairs(a.sites, b.sites);
      return;
    }
    const auto size_of = [&](const SiteBox& box) {
      return std::pair(std::ranges::max(sides_of(box)), box.sites.size());
    };
    if (size_of(a) < size_of(b)) std::swap(one, other);
    const std::size_t half = halve(one);
    link_between(half, other);
    link_between(half + 1, other);
  }
  // NOLINTEND(misc-no-recursion)

  void link_pairs(std::span<const Site> some, std::span<const Site> others) {
    for (const Site& a : some) {
      for (const Site& b : others) {
        if (rule_.distance.covers(a.x - b.x, a.y - b.y) &&
            std::max(a.time, b.time) - std::min(a.time, b.time) <= rule_.window)
          sets_.join(a.index, b.index);
      }
    }
  }

  [[nodiscard]] bool is_smaller_than_link(const SiteBox& box) const {
    return box.time.length() <= rule_.window &&
           rule_.distance.covers(box.x.length(), box.y.length());
  }

  /// The box's lengths along x, y and time, each in units of about one link.
  [[nodiscard]] std::array<double, 3> sides_of(const SiteBox& box) const {
    constexpr double shortest_link = 1e-6;
    const auto& [x, y, radius] = rule_.distance;
    return {box.x.length() / std::max(std::min(x, radius), shortest_link),
            box.y.length() / std::max(std::min(y, radius), shortest_link),
            static_cast<double>(box.time.length()) /
                std::max(static_cast<double>(rule_.window), shortest_link)};
  }

  /// Cuts the box across its longest side, unless that is done. Returns its first half.
  std::size_t halve(std::size_t number) {
    const SiteBox box = boxes_[number];
    if (box.first_half != 0) return box.first_half;
    const auto [x, y, time] = sides_of(box);
    const auto middle = box.sites.begin() + std::ssize(box.sites) / 2;
    if (time > std::max(x, y)) {
      std::ranges::nth_element(box.sites, middle, {}, [](const Site& site) { return site.time; });
    } else if (x > y) {
      std::ranges::nth_element(box.sites, middle, {}, [](const Site& site) { return site.x; });
    } else {
      std::ranges::nth_element(box.sites, middle, {}, [](const Site& site) { return site.y; });
    }
    for (const std::span<Site> half :
         {std::span(box.sites.begin(), middle), std::span(middle, box.sites.end())}) {
      boxes_.push_back({half});
      boxes_.back().is_one_set = box.is_one_set || is_smaller_than_link(boxes_.back());
    }
    return boxes_[number].first_half = boxes_.size() - 2;
  }

  std::uint32_t root_of(const SiteBox& box) { return sets_.root(box.sites[0].index); }

  bool are_one_set(const SiteBox& a, const SiteBox& b) {
    return a.is_one_set && b.is_one_set && root_of(a) == root_of(b);
  }

  const HitRule& rule_;
  DisjointSets& sets_;
  std::vector<SiteBox> boxes_;
};

}  // namespace

void link_crowd(std::span<Site> sites, const HitRule& rule, DisjointSets& sets) {
  CrowdTree(sites, rule, sets).link_within(0);
}

}  // namespace braggart::cpu
