/// What the page's viewers show. Positions are in pixels of the frame.
#pragma once

#include "braggart/record.hpp"
#include "braggart/settings.hpp"
#include "braggart/spot_table.hpp"
#include "report/json.hpp"
#include "report/picture/assembly.hpp"

namespace braggart::report {

/// A record's `data`, its spots and rings of resolution, in at most 2.6 MB.
Json frame_view(const FrameRecord& record, const Settings& settings);

/// All spots on one picture.
class Powder {
 public:
  explicit Powder(std::shared_ptr<const Detector> detector);

  /// Spots of frames of another size are left out.
  void add(const SpotList& list);

  [[nodiscard]] Json view() const;

 private:
  std::shared_ptr<const Detector> detector_;
  Assembly assembly_;
  int bin_;
  int width_;
  std::vector<std::uint32_t> counts_;
  std::size_t spots_ = 0;
};

}  // namespace braggart::report
