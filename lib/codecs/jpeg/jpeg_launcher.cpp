#include <vector>

#include "codecs/jpeg/jpeg_actions.h"
#include "codecs/jpeg/jpeg_jobs.h"
#include "codecs/jpeg/jpeg_scans_plan.h"
#include "codecs/staged/coded_results_launcher.h"
#include "codecs/staged/two_part_launcher.h"
#include "kernels/jpeg/jpeg_decode.h"

namespace warpline::gpu {
namespace {

namespace jpeg = math::jpeg;

class JpegDecodeBatch final : public DecodeBatchOf<JpegDecodeAction> {
 public:
  explicit JpegDecodeBatch(Stream& stream) : stream_(stream), runner_(stream) {}

  void add_item(const JpegDecodeAction& action, const DeviceArray& pixels) override {
    jpeg::DecodeJob& job = jobs_.emplace_back(decode_job(action, scratch_of(runner_)));
    void* scan = stream_.allocate(job.scan_bytes);
    scans_.emplace_back(scan, action.scan());
    job.scan = static_cast<std::uint8_t*>(scan);
    job.pixels = static_cast<std::uint8_t*>(pixels.data);
  }

  void upload() override {
    for (const auto& [place, bytes] : scans_) stream_.copy_up(place, bytes);
  }

  void launch() override {
    const std::size_t bytes = jobs_.size() * sizeof(jpeg::Findings);
    auto* findings = static_cast<jpeg::Findings*>(runner_.zeroed(bytes));
    findings_ = static_cast<jpeg::Findings*>(stream_.landing(bytes));
    for (std::size_t i = 0; i < jobs_.size(); ++i) jobs_[i].findings = findings + i;
    runner_.run(jpeg::Decoding(), jobs_);
    stream_.download(findings_, findings, bytes);
  }

  bool needs_host(std::size_t item) const override { return !findings_[item].is_regular(); }

 private:
  Stream& stream_;
  StageRunner runner_;
  std::vector<jpeg::DecodeJob> jobs_;
  std::vector<std::pair<void*, ByteView>> scans_;
  jpeg::Findings* findings_ = nullptr;
};

class JpegEncodeBatch final : public EncodeBatchOf<JpegEncodeAction> {
 public:
  explicit JpegEncodeBatch(Stream& stream) : stream_(stream), runner_(stream), scans_(stream) {}

  void add_item(const JpegEncodeAction& action, const DeviceArray& pixels, Buffer& coded) override {
    const std::shared_ptr<const JpegCoding>& coding = action.coding();
    jpeg::EncodeJob& job = jobs_.emplace_back(encode_job(pixels.layout, *coding, scratch_of(runner_)));
    const Stream::Constant tables =
        stream_.constant(coding, 0, job.frame.components * sizeof(jpeg::EncodeTables));
    if (tables.is_new)
      stream_.copy_through_staging(tables.data, bytes_of<jpeg::EncodeTables>(encode_tables(*coding)));
    job.tables = static_cast<const jpeg::EncodeTables*>(tables.data);
    job.pixels = static_cast<const std::uint8_t*>(pixels.data);
    scans_.add(coded);
  }

  void launch() override {
    const std::size_t bytes = jobs_.size() * sizeof(std::int64_t);
    auto* device_sizes = static_cast<std::int64_t*>(stream_.allocate(bytes));
    auto* sizes = static_cast<std::int64_t*>(stream_.landing(bytes));
    for (std::size_t i = 0; i < jobs_.size(); ++i) jobs_[i].bytes = device_sizes + i;
    runner_.run(jpeg::Measuring(), jobs_);
    stream_.download(sizes, device_sizes, bytes);
    stream_.wait();

    const std::vector<std::uint32_t*> words = scans_.place([&](std::size_t i) { return sizes[i]; });
    for (std::size_t i = 0; i < jobs_.size(); ++i) jobs_[i].words = words[i];
    runner_.run(jpeg::Emitting(), jobs_);
  }

  void download() override { scans_.download(); }

 private:
  Stream& stream_;
  StageRunner runner_;
  CodedResults scans_;
  std::vector<jpeg::EncodeJob> jobs_;
};

}  // namespace

template <>
std::unique_ptr<DecodeBatchOf<JpegDecodeAction>> new_decode_batch(Stream& stream) {
  return std::make_unique<JpegDecodeBatch>(stream);
}

template <>
Launcher<SerialPartAction<JpegScansPlan>> launcher_for() {
  return {launch_serial_parts<JpegScansPlan>};
}

template <>
std::unique_ptr<DecodeBatchOf<JpegScansAction>> new_decode_batch(Stream& stream) {
  return std::make_unique<TwoPartDecodeBatch<JpegScansPlan>>(stream);
}

template <>
std::unique_ptr<EncodeBatchOf<JpegEncodeAction>> new_encode_batch(Stream& stream) {
  return std::make_unique<JpegEncodeBatch>(stream);
}

}  // namespace warpline::gpu
