#pragma once

#include "codecs/png/png.h"
#include "codecs/png/png_compress.h"
#include "codecs/png/png_decode_plan.h"
#include "kernels/png/png_encode.h"
#include "tests/support/stages.h"

namespace warpline::test {

inline OpenFile opened_png(const Bytes& file) {
  return opened(open_png, file);
}

/// There is no result if the stages leave the file to the host.
inline std::optional<Bytes> png_decoded_in_stages(const OpenFile& file) {
  return decoded_in_two_parts<PngDecodePlan>(file);
}

/// Shares the work out as a GPU does.
inline Bytes png_stream_in_stages(const Payload& picture, bool is_indexed) {
  using namespace math::png;
  TestRunner runner;
  const BackwardTeam team;
  StreamMeasures measures{};
  EncodeJob job = png_encode_job(picture.layout, picture.data.data(), is_indexed, scratch_of(runner));
  job.measures = &measures;
  team.run(Filtering(), job);
  team.run(Parsing(), job);
  team.run(Measuring(), job);
  const Buffer stream(Bytes(round_up<std::size_t>(measures.bytes, 4)));
  job.words = stream.as<std::uint32_t>();
  job.adler = math::deflate::adler_of(measures.adler_sums, job.size);
  team.run(Emitting(), job);
  return {stream.data(), stream.data() + measures.bytes};
}

}  // namespace warpline::test
