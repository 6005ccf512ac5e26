#include "codecs/png/png_compress.h"
#include "codecs/png/png_decode_plan.h"
#include "codecs/png/png_writer.h"
#include "codecs/staged/coded_results_launcher.h"
#include "codecs/staged/two_part_launcher.h"
#include "kernels/png/png_encode.h"

namespace warpline::gpu {
namespace {

class PngEncodeBatch final : public EncodeBatchOf<PngEncodeAction> {
 public:
  explicit PngEncodeBatch(Stream& stream) : stream_(stream), runner_(stream), results_(stream) {}

  void add_item(const PngEncodeAction& action, const DeviceArray& pixels, Buffer& coded) override {
    jobs_.push_back(png_encode_job(pixels.layout, pixels.data, action.is_indexed(), scratch_of(runner_)));
    results_.add(coded);
  }

  void launch() override {
    using namespace math::png;
    const std::size_t bytes = jobs_.size() * sizeof(StreamMeasures);
    auto* const on_device = static_cast<StreamMeasures*>(runner_.zeroed(bytes));
    auto* const measures = static_cast<StreamMeasures*>(stream_.landing(bytes));
    for (std::size_t i = 0; i < jobs_.size(); ++i) jobs_[i].measures = on_device + i;
    runner_.run(Filtering(), jobs_);
    runner_.run(Parsing(), jobs_);
    runner_.run(Measuring(), jobs_);
    stream_.download(measures, on_device, bytes);
    stream_.wait();

    const std::vector<std::uint32_t*> words =
        results_.place([&](std::size_t i) { return measures[i].bytes; });
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
      jobs_[i].words = words[i];
      jobs_[i].adler = math::deflate::adler_of(measures[i].adler_sums, jobs_[i].size);
    }
    runner_.run(Emitting(), jobs_);
  }

  void download() override { results_.download(); }

 private:
  Stream& stream_;
  StageRunner runner_;
  CodedResults results_;
  std::vector<math::png::EncodeJob> jobs_;
};

}  // namespace

template <>
Launcher<SerialPartAction<PngDecodePlan>> launcher_for() {
  return {launch_serial_parts<PngDecodePlan>};
}

template <>
std::unique_ptr<DecodeBatchOf<PngDecodeAction>> new_decode_batch(Stream& stream) {
  return std::make_unique<TwoPartDecodeBatch<PngDecodePlan>>(stream);
}

template <>
std::unique_ptr<EncodeBatchOf<PngEncodeAction>> new_encode_batch(Stream& stream) {
  return std::make_unique<PngEncodeBatch>(stream);
}

}  // namespace warpline::gpu
