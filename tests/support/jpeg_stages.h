#pragma once

#include <algorithm>
#include <memory>
#include <optional>

#include "codecs/jpeg/jpeg.h"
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

/// As a job hands it to a device. Throws InputError.
inline Payload encoded_payload(const Bytes& file) {
  const Buffer bytes(file);
  const auto decoder = open_jpeg(bytes);
  return {decoder->header().layout, bytes, true, decoder->jpeg_coding()};
}

/// Nothing if the stages leave the file to libjpeg.
inline std::optional<Bytes> decoded_in_stages(const Payload& file) {
  if (!is_decodable_in_stages(file)) return std::nullopt;
  DirtyScratch scratch;
  math::jpeg::DecodeJob job = decode_job(file, std::ref(scratch));
  auto* scan = static_cast<std::uint8_t*>(scratch(round_up(job.scan_bytes, 16)));
  std::ranges::copy(scan_of(file), scan);
  math::jpeg::Findings findings{};
  Bytes pixels(file.layout.bytes());
  job.scan = scan;
  job.findings = &findings;
  job.pixels = pixels.data();
  run_stages(math::jpeg::Decoding(), job);
  return findings.is_regular() ? std::optional(pixels) : std::nullopt;
}

/// Nothing if libjpeg fails on the coded data, or warns of it.
inline std::optional<Bytes> decoded_by_libjpeg(const Payload& file) try {
  const auto decoder = open_jpeg(file.data);
  const std::size_t header_warnings = decoder->warnings().size();
  Bytes pixels(file.layout.bytes());
  decoder->decode(all_rows(file.layout), pixels.data());
  return decoder->warnings().size() == header_warnings ? std::optional(pixels) : std::nullopt;
} catch (const InputError&) {
  return std::nullopt;
}

inline Payload scan_coded_in_stages(const Payload& picture, const std::shared_ptr<const JpegCoding>& coding) {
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
  return {picture.layout, scan.part(0, bytes), true, coding};
}

}  // namespace warpline::test
