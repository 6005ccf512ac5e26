#include <vector>

#include "codecs/jpeg/jpeg_actions.h"
#include "codecs/jpeg/jpeg_jobs.h"
#include "kernels/jpeg/jpeg_kernel.h"
#include "runtime/cuda/stream.h"

namespace warpline::gpu {
namespace {

namespace jpeg = math::jpeg;

ScratchSource scratch_of(Stream& stream) {
  return [&stream](std::size_t bytes) { return stream.allocate(bytes); };
}

template <typename Job, typename... Stage>
void run_stages(Stream& stream, math::Stages<Stage...> stages, const std::vector<Job>& jobs) {
  std::vector<kernels::StageShare> shares;
  std::vector<kernels::Grid<kernels::StageShare>> grids;
  for (const auto groups : {&Stage::groups...}) {
    std::int64_t blocks = 0;
    for (const Job& job : jobs) {
      shares.push_back({static_cast<unsigned>(blocks)});
      blocks += groups(job);
    }
    grids.push_back({nullptr, static_cast<int>(jobs.size()), grid_size(blocks)});
  }
  const auto* device_shares = stream.upload_all<kernels::StageShare>(shares);
  for (std::size_t i = 0; i < grids.size(); ++i) grids[i].jobs = device_shares + i * jobs.size();
  check(kernels::launch(stages, stream.upload_all<Job>(jobs), grids.data(), stream.get()),
        "launching the JPEG kernels");
}

class JpegDecodeBatch final : public DecodeBatchOf<JpegDecodeAction> {
 public:
  explicit JpegDecodeBatch(Stream& stream) : stream_(stream) {}

  void add_item(const JpegDecodeAction& action, const DeviceArray& pixels) override {
    const ByteView scan = scans_.emplace_back(action.scan());
    jpeg::DecodeJob& job =
        jobs_.emplace_back(decode_job(pixels.layout, action.coding(), scan.size(), scratch_of(stream_)));
    job.scan = static_cast<std::uint8_t*>(stream_.allocate(job.scan_bytes));
    job.pixels = static_cast<std::uint8_t*>(pixels.data);
  }

  void upload() override {
    for (std::size_t i = 0; i < jobs_.size(); ++i)
      stream_.copy_up(const_cast<std::uint8_t*>(jobs_[i].scan), scans_[i]);
  }

  void launch() override {
    const std::size_t bytes = jobs_.size() * sizeof(jpeg::Findings);
    auto* findings = static_cast<jpeg::Findings*>(stream_.allocate(bytes));
    findings_ = static_cast<jpeg::Findings*>(stream_.landing(bytes));
    for (std::size_t i = 0; i < jobs_.size(); ++i) jobs_[i].findings = findings + i;
    stream_.clear(findings, bytes);
    run_stages(stream_, jpeg::Decoding(), jobs_);
    stream_.download(findings_, findings, bytes);
  }

  bool needs_host(std::size_t item) const override { return !findings_[item].is_regular(); }

 private:
  Stream& stream_;
  std::vector<jpeg::DecodeJob> jobs_;
  std::vector<ByteView> scans_;
  jpeg::Findings* findings_ = nullptr;
};

class JpegEncodeBatch final : public EncodeBatchOf<JpegEncodeAction> {
 public:
  explicit JpegEncodeBatch(Stream& stream) : stream_(stream) {}

  void add_item(const JpegEncodeAction& action, const DeviceArray& pixels, Buffer& coded) override {
    const std::shared_ptr<const JpegCoding>& coding = action.coding();
    jpeg::EncodeJob& job = jobs_.emplace_back(encode_job(pixels.layout, *coding, scratch_of(stream_)));
    const Stream::Constant tables =
        stream_.constant(coding, 0, job.frame.components * sizeof(jpeg::EncodeTables));
    if (tables.is_new)
      stream_.copy_through_staging(tables.data, bytes_of<jpeg::EncodeTables>(encode_tables(*coding)));
    job.tables = static_cast<const jpeg::EncodeTables*>(tables.data);
    job.pixels = static_cast<const std::uint8_t*>(pixels.data);
    scans_.push_back(&coded);
  }

  void launch() override {
    const std::size_t bytes = jobs_.size() * sizeof(std::int64_t);
    auto* device_sizes = static_cast<std::int64_t*>(stream_.allocate(bytes));
    auto* sizes = static_cast<std::int64_t*>(stream_.landing(bytes));
    for (std::size_t i = 0; i < jobs_.size(); ++i) jobs_[i].bytes = device_sizes + i;
    run_stages(stream_, jpeg::Measuring(), jobs_);
    stream_.download(sizes, device_sizes, bytes);
    stream_.wait();

    std::vector<std::size_t> offsets = {0};
    for (std::size_t i = 0; i < jobs_.size(); ++i)
      offsets.push_back(offsets.back() + round_up<std::size_t>(sizes[i], 16));
    device_bytes_ = stream_.allocate(offsets.back());
    host_bytes_ = stream_.device().staging().allocate(offsets.back());
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
      jobs_[i].words = static_cast<std::uint32_t*>(device_bytes_) + offsets[i] / 4;
      *scans_[i] = host_bytes_.part(offsets[i], sizes[i]);
    }
    stream_.clear(device_bytes_, host_bytes_.size());
    run_stages(stream_, jpeg::Emitting(), jobs_);
  }

  void download() override { stream_.download(host_bytes_.data(), device_bytes_, host_bytes_.size()); }

 private:
  Stream& stream_;
  std::vector<jpeg::EncodeJob> jobs_;
  std::vector<Buffer*> scans_;
  /// All the scans lie together, so that one copy brings them down.
  void* device_bytes_ = nullptr;
  Buffer host_bytes_;
};

}  // namespace

template <>
std::unique_ptr<DecodeBatchOf<JpegDecodeAction>> new_decode_batch(Stream& stream) {
  return std::make_unique<JpegDecodeBatch>(stream);
}

template <>
std::unique_ptr<EncodeBatchOf<JpegEncodeAction>> new_encode_batch(Stream& stream) {
  return std::make_unique<JpegEncodeBatch>(stream);
}

}  // namespace warpline::gpu
