#include "cuda/judge.hpp"
#include "cuda/threshold.hpp"
#include "cuda/warp.cuh"

namespace braggart::gpu {
namespace {

/// A thread a word.
__global__ void erode(Batch batch, const Word* valid, const Word* rough, int erosion, Word* core) {
  const int frame = static_cast<int>(blockIdx.z);
  const PanelSlot panel = batch.panels[blockIdx.y];
  const BitmapTarget target = batch.bits(core, frame, panel);
  const int index = thread_index() % target.pitch;
  const int y = thread_index() / target.pitch;
  if (y >= target.shape.height) return;
  target.row(y)[index] = core_word(batch.bits(valid, frame, panel), batch.bits(rough, frame, panel),
                                   index, y, erosion);
}

void erode_async(const Batch& batch, const Word* valid, const Word* rough, int erosion, Word* core,
                 cudaStream_t stream) {
  const int words = bitmap_pitch(batch.bitmap_shape.width) * batch.largest_panel.height;
  const dim3 grid(blocks_for_threads(words), batch.panel_count, batch.images.frames);
  erode<<<grid, block_size, 0, stream>>>(batch, valid, rough, erosion, core);
  check_launch();
}

}  // namespace

Word* Thresholder::BitmapStack::prepare_async(const Batch& batch, const Layout& layout,
                                              cudaStream_t stream) {
  if (batch.bitmap_words() > words_.capacity() || layout != layout_) {
    words_.reserve(batch.bitmap_words());
    clear_async(words_.data(), words_.capacity(), stream);
    layout_ = layout;
  }
  return words_.data();
}

const Word* Thresholder::mark_async(const Batch& batch, const Word* usable, const Plan& plan,
                                    cudaStream_t stream) {
  const auto prepare = [&](BitmapStack& stack) {
    return stack.prepare_async(batch, plan.layout(), stream);
  };
  Word* valid = prepare(valid_);
  Word* marked = prepare(marked_);
  Word* saturated = plan.keep_saturated ? prepare(saturated_) : nullptr;
  PixelTally* tallies = tallies_.reserve(max_batch_frames);
  clear_async(tallies, batch.images.frames, stream);
  screen_async(batch, usable, plan,
               {.valid = valid, .candidates = marked, .saturated = saturated, .tallies = tallies},
               stream);

  const auto judge = [&](Question question, const Word* tested, const Word* exempt) {
    judge_async(batch, plan.rule,
                {.question = question,
                 .tested = tested,
                 .valid = valid,
                 .exempt = exempt,
                 .passed = marked},
                stream);
  };
  if (plan.algorithm == Algorithm::dispersion) {
    judge(Question::strong, marked, saturated);
  } else {
    Word* core = prepare(core_);
    judge(Question::rough, marked, nullptr);
    erode_async(batch, valid, marked, plan.rule.erosion(), core, stream);
    judge(Question::stands_out, core, saturated);
  }
  return marked;
}

void Thresholder::download_async(const Batch& batch, cudaStream_t stream) {
  copy_async(host_tallies_.reserve(max_batch_frames), tallies_.data(), batch.images.frames, stream);
}

}  // namespace braggart::gpu
