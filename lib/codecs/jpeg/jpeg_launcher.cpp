#include "codecs/jpeg/jpeg_launcher.h"

#include "codecs/jpeg/jpeg_jobs.h"
#include "kernels/jpeg/jpeg_kernel.h"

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

}  // namespace

void JpegDecoding::add(Stream& stream, const Payload& file, void* pixels) {
  jpeg::DecodeJob& job = jobs_.emplace_back(decode_job(file, scratch_of(stream)));
  job.scan = static_cast<std::uint8_t*>(stream.allocate(job.scan_bytes));
  job.pixels = static_cast<std::uint8_t*>(pixels);
  scans_.push_back(scan_of(file));
}

void JpegDecoding::upload(Stream& stream) {
  for (std::size_t i = 0; i < jobs_.size(); ++i)
    stream.copy_up(const_cast<std::uint8_t*>(jobs_[i].scan), scans_[i]);
}

void JpegDecoding::launch(Stream& stream) {
  if (is_empty()) return;
  const std::size_t bytes = jobs_.size() * sizeof(jpeg::Findings);
  auto* findings = static_cast<jpeg::Findings*>(stream.allocate(bytes));
  findings_ = static_cast<jpeg::Findings*>(stream.landing(bytes));
  for (std::size_t i = 0; i < jobs_.size(); ++i) jobs_[i].findings = findings + i;
  stream.clear(findings, bytes);
  run_stages(stream, jpeg::Decoding(), jobs_);
  stream.download(findings_, findings, bytes);
}

void JpegEncoding::add(Stream& stream, const Layout& layout, const void* pixels,
                       const std::shared_ptr<const JpegCoding>& coding, Payload& scan) {
  jpeg::EncodeJob& job = jobs_.emplace_back(encode_job(layout, *coding, scratch_of(stream)));
  const Stream::Constant tables =
      stream.constant(coding, 0, job.frame.components * sizeof(jpeg::EncodeTables));
  if (tables.is_new)
    stream.copy_through_staging(tables.data, bytes_of<jpeg::EncodeTables>(encode_tables(*coding)));
  job.tables = static_cast<const jpeg::EncodeTables*>(tables.data);
  job.pixels = static_cast<const std::uint8_t*>(pixels);
  scan = {layout, {}, true, coding};
  scans_.push_back(&scan);
}

void JpegEncoding::launch(Stream& stream) {
  if (is_empty()) return;
  const std::size_t bytes = jobs_.size() * sizeof(std::int64_t);
  auto* device_sizes = static_cast<std::int64_t*>(stream.allocate(bytes));
  auto* sizes = static_cast<std::int64_t*>(stream.landing(bytes));
  for (std::size_t i = 0; i < jobs_.size(); ++i) jobs_[i].bytes = device_sizes + i;
  run_stages(stream, jpeg::Measuring(), jobs_);
  stream.download(sizes, device_sizes, bytes);
  stream.wait();

  std::vector<std::size_t> offsets = {0};
  for (std::size_t i = 0; i < jobs_.size(); ++i)
    offsets.push_back(offsets.back() + round_up<std::size_t>(sizes[i], 16));
  device_bytes_ = stream.allocate(offsets.back());
  host_bytes_ = stream.device().staging().allocate(offsets.back());
  for (std::size_t i = 0; i < jobs_.size(); ++i) {
    jobs_[i].words = static_cast<std::uint32_t*>(device_bytes_) + offsets[i] / 4;
    scans_[i]->data = host_bytes_.part(offsets[i], sizes[i]);
  }
  stream.clear(device_bytes_, host_bytes_.size());
  run_stages(stream, jpeg::Emitting(), jobs_);
}

void JpegEncoding::download(Stream& stream) {
  if (!is_empty()) stream.download(host_bytes_.data(), device_bytes_, host_bytes_.size());
}

}  // namespace warpline::gpu
