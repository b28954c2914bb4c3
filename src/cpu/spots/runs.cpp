#include "cpu/spots/runs.hpp"

namespace braggart::cpu {

std::vector<Run> list_runs(BitmapView bitmap, RowRange rows) {
  std::vector<Run> runs;
  for (int y = rows.begin; y < rows.end; ++y) {
    const Word* row = bitmap.row(y);
    int last_edge = 0;
    Word inside = 0;  // 1 while a run is open
    for (int index = 0; index < bitmap.pitch; ++index) {
      if (inside == 0) index = next_set_word(row, index, bitmap.pitch);
      if (index == bitmap.pitch) break;
      for (Word edges = row[index] ^ (row[index] << 1 | inside); edges != 0; edges &= edges - 1) {
        const int edge = index * word_bits + std::countr_zero(edges);
        if (inside != 0) {
          Run& run = runs.emplace_back();  // filled in place, which is quicker than a copy
          run.row = static_cast<std::uint32_t>(y);
          run.begin = last_edge;
          run.end = edge;
        }
        last_edge = edge;
        inside ^= 1;
      }
    }
  }
  return runs;
}

}  // namespace braggart::cpu
