#include "command.hpp"
#include "commands/find.hpp"
#include "options/find.hpp"
#include "options/tools.hpp"
#include "terminal.hpp"

namespace braggart::cli {
namespace {

class FirstFrame final : public Source {
 public:
  explicit FirstFrame(std::unique_ptr<Source> all) : all_(std::move(all)) {}

  [[nodiscard]] std::size_t size() const override { return 1; }
  [[nodiscard]] FrameName name(std::size_t index) const override { return all_->name(index); }
  [[nodiscard]] SourceOptions options() const override { return all_->options(); }
  Frame read(std::size_t index, FrameBuffer& buffer) const override {
    return all_->read(index, buffer);
  }

 private:
  std::unique_ptr<Source> all_;
};

struct ShowRequest : options::FindRequest {
  std::string picture;
  PictureOptions marks;
  std::optional<std::int64_t> image;
};

Status show(ShowRequest& request, Given given) {
  commands::check(request, given);
  request.source.not_frames = {request.picture};
  commands::complete(request);
  if (request.image) request.source.first_image = request.source.last_image = *request.image;
  const std::unique_ptr<Sink> picture = open_picture_writer(request.picture, request.marks);
  const FirstFrame frame(open_source(request.inputs, request.source));
  Console console(1, false);
  const Summary summary = find(frame, request.settings,
                               std::array<Sink*, 2>{picture.get(), &console}, {.device = "cpu"});
  print(fmt::format("{}, image {}: {} spot{}\n", frame.name(0).file, frame.name(0).image,
                    summary.spots.kept, summary.spots.kept == 1 ? "" : "s"));
  if (const SpotCounts& spots = summary.spots; request.marks.marks_rejected)
    print(fmt::format(
        "rejected in the whole frame: {} too small (S), {} too large (L), {} off centre (C), {} "
        "too weak (W), {} on "
        "ice (I)\n",
        spots.too_small, spots.too_large, spots.off_centre, spots.too_weak, spots.on_ice));
  return Status::done;
}

}  // namespace

Command show_command() {
  const auto request = std::make_shared<ShowRequest>();
  const options::Section picture{
      "Picture",
      options::Scope::none,
      {
          {.keyword = "output",
           .placeholder = "FILE.png",
           .value = options::path(request->picture),
           .help = "Write the picture to this file",
           .alias = "o",
           .is_required = true},
          {"image", "N", options::number(request->image, {.low = 0}),
           "The image number of the frame to draw, as find reports it", "the first"},
      }};
  return {.name = "show",
          .description = "Draw one frame with its spots",
          .operands = {.words = &request->inputs},
          .table = options::Table{picture, options::picture_options(request->marks),
                                  options::decoding_options(request->source)} +
                   spot_options(*request),
          .run = [request](Given given) { return show(*request, given); }};
}

}  // namespace braggart::cli
