#pragma once

#include <algorithm>
#include <memory>
#include <optional>

#include "codecs/jpeg/jpeg.h"
#include "codecs/jpeg/jpeg_actions.h"
#include "codecs/jpeg/jpeg_jobs.h"
#include "kernels/jpeg/jpeg_decode.h"

// The GPU's JPEG codec on the host: the same plans and stages, with each array allocated by itself, so that
// AddressSanitizer sees its bounds.

namespace warpline::test {

/// It goes backwards where the order is free, since a GPU keeps to none.
struct SerialTeam {
  bool is_leader() const { return true; }
  int increment(int* slot) const { return (*slot)++; }
  void raise(int* slot, int value) const { *slot = std::max(*slot, value); }
  void merge(unsigned* slot, unsigned bits) const { *slot |= bits; }

  template <typename Visit>
  void for_each(int count, Visit visit) const {
    for (int i = count - 1; i >= 0; --i) visit(i);
  }

  template <typename ValueOf>
  auto total(int count, ValueOf value_of) const {
    decltype(value_of(0)) sum = 0;
    for_each(count, [&](int i) { sum += value_of(i); });
    return sum;
  }

  template <typename ValueOf, typename Put>
  auto prefix_sums(int count, ValueOf value_of, Put put) const {
    decltype(value_of(0)) sum = 0;
    for (int i = 0; i < count; ++i) {
      const auto value = value_of(i);
      put(i, sum, value);
      sum += value;
    }
    return sum;
  }
};

template <typename Job, typename... Stage>
void run_stages(math::Stages<Stage...> /*stages*/, const Job& job) {
  const auto run = [&]<typename One>(math::Tag<One>) {
    for (int group = One::groups(job) - 1; group >= 0; --group) {
      typename One::Shared shared;
      One::run(SerialTeam(), shared, job, group);
    }
  };
  (run(math::Tag<Stage>()), ...);
}

/// Memory that holds rubbish at first, as a device's does.
class DirtyScratch {
 public:
  void* operator()(std::size_t bytes) { return arrays_.emplace_back(bytes, 0xA5).data(); }

 private:
  std::vector<Bytes> arrays_;
};

struct OpenJpeg {
  Layout layout;
  Buffer data;
  /// It is null if the stages do not take the file.
  std::shared_ptr<const JpegDecodeAction> action;
};

/// Reads the headers, as a job does before it offers the file to a device. Throws InputError.
inline OpenJpeg opened(const Bytes& file) {
  const Buffer bytes(file);
  const auto decoder = open_jpeg(bytes);
  return {decoder->header().layout, bytes,
          std::dynamic_pointer_cast<const JpegDecodeAction>(decoder->decode_action())};
}

/// There is no result if the stages leave the file to libjpeg.
inline std::optional<Bytes> decoded_in_stages(const OpenJpeg& file) {
  if (!file.action) return std::nullopt;
  DirtyScratch scratch;
  math::jpeg::DecodeJob job =
      decode_job(file.layout, file.action->coding(), file.action->scan().size(), std::ref(scratch));
  auto* scan = static_cast<std::uint8_t*>(scratch(round_up(job.scan_bytes, 16)));
  std::ranges::copy(file.action->scan(), scan);
  math::jpeg::Findings findings{};
  Bytes pixels(file.layout.bytes());
  job.scan = scan;
  job.findings = &findings;
  job.pixels = pixels.data();
  run_stages(math::jpeg::Decoding(), job);
  return findings.is_regular() ? std::optional(pixels) : std::nullopt;
}

/// There is no result if libjpeg fails on the coded data, or warns of it.
inline std::optional<Bytes> decoded_by_libjpeg(const OpenJpeg& file) try {
  const auto decoder = open_jpeg(file.data);
  const std::size_t header_warnings = decoder->warnings().size();
  Bytes pixels(file.layout.bytes());
  decoder->decode(all_rows(file.layout), pixels.data());
  return decoder->warnings().size() == header_warnings ? std::optional(pixels) : std::nullopt;
} catch (const InputError&) {
  return std::nullopt;
}

inline Bytes encoded_in_stages(const Payload& picture, const EncodeOptions& options) {
  const auto action = JpegEncodeAction::of(picture.layout, options);
  const std::shared_ptr<const JpegCoding>& coding = action->coding();
  DirtyScratch scratch;
  const std::vector<math::jpeg::EncodeTables> tables = encode_tables(*coding);
  math::jpeg::EncodeJob job = encode_job(picture.layout, *coding, std::ref(scratch));
  std::int64_t bytes = 0;
  job.tables = tables.data();
  job.pixels = picture.data.data();
  job.bytes = &bytes;
  run_stages(math::jpeg::Measuring(), job);
  const Buffer scan(Bytes(round_up<std::size_t>(bytes, 4)));
  job.words = scan.as<std::uint32_t>();
  run_stages(math::jpeg::Emitting(), job);
  return action->finish({picture.layout, scan.part(0, bytes), true}, options);
}

}  // namespace warpline::test
