#pragma once

#include "codecs/jpeg/jpeg.h"
#include "codecs/jpeg/jpeg_actions.h"
#include "codecs/jpeg/jpeg_jobs.h"
#include "codecs/jpeg/jpeg_scans_plan.h"
#include "kernels/jpeg/jpeg_decode.h"
#include "tests/support/stages.h"

namespace warpline::test {

inline OpenFile opened_jpeg(const Bytes& file) {
  return opened(open_jpeg, file);
}

/// There is no result if the stages leave the file to libjpeg.
inline std::optional<Bytes> jpeg_decoded_in_stages(const OpenFile& file) {
  const auto* const baseline = dynamic_cast<const JpegDecodeAction*>(file.action.get());
  if (baseline == nullptr) return decoded_in_two_parts<JpegScansPlan>(file);
  TestRunner runner;
  math::jpeg::DecodeJob job = decode_job(*baseline, scratch_of(runner));
  math::jpeg::Findings findings{};
  Bytes pixels(file.layout.bytes());
  job.scan = static_cast<const std::uint8_t*>(runner.upload(baseline->scan()));
  job.findings = &findings;
  job.pixels = pixels.data();
  BackwardTeam().run(math::jpeg::Decoding(), job);
  return findings.is_regular() ? std::optional(pixels) : std::nullopt;
}

/// Tells whether the stages take the file, and give the pixels that libjpeg gives.
inline bool decodes_as_libjpeg(const Bytes& bytes) {
  const OpenFile file = opened_jpeg(bytes);
  const std::optional<Bytes> pixels = jpeg_decoded_in_stages(file);
  return pixels && pixels == decoded_by_host(file);
}

inline Bytes jpeg_encoded_in_stages(const Payload& picture, const EncodeOptions& options) {
  const auto action = JpegEncodeAction::of(picture.layout, options);
  const std::shared_ptr<const JpegCoding>& coding = action->coding();
  TestRunner runner;
  const std::vector<math::jpeg::EncodeTables> tables = encode_tables(*coding);
  math::jpeg::EncodeJob job = encode_job(picture.layout, *coding, scratch_of(runner));
  std::int64_t bytes = 0;
  job.tables = tables.data();
  job.pixels = picture.data.data();
  job.bytes = &bytes;
  BackwardTeam().run(math::jpeg::Measuring(), job);
  const Buffer scan(Bytes(round_up<std::size_t>(bytes, 4)));
  job.words = scan.as<std::uint32_t>();
  BackwardTeam().run(math::jpeg::Emitting(), job);
  return action->finish({picture.layout, scan.part(0, bytes), true}, options);
}

}  // namespace warpline::test
