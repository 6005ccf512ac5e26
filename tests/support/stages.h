#pragma once

#include <optional>

#include "codecs/codec.h"
#include "codecs/staged/two_part_decoder.h"

// The GPU's codecs on the host: the same plans and stages, in the opposite order where the order is free.

namespace warpline::test {

using BackwardTeam = math::SerialTeam<true>;

/// Each array is allocated by itself, so that AddressSanitizer sees its bounds, and holds rubbish at first,
/// as a device's memory does.
inline Allocator& dirty_memory() {
  static struct : Allocator {
    Buffer allocate(std::size_t bytes) override { return Buffer(Bytes(bytes, 0xA5)); }
  } memory;
  return memory;
}

struct TestRunner : HostRunner<BackwardTeam> {
  TestRunner() : HostRunner(dirty_memory()) {}
};

using Opener = std::unique_ptr<Decoder> (*)(Buffer);

struct OpenFile {
  Opener open;
  Layout layout;
  Buffer data;
  /// It is null if the stages do not take the file.
  std::shared_ptr<const DecodeAction> action;
};

/// Reads the headers, as a job does before it offers the file to a device. Throws InputError.
inline OpenFile opened(Opener open, const Bytes& file) {
  const Buffer bytes(file);
  const auto decoder = open(bytes);
  return {open, decoder->header().layout, bytes, decoder->decode_action()};
}

/// There is no result if the host's decoder fails on the coded data, or warns of it.
inline std::optional<Bytes> decoded_by_host(Decoder& decoder) try {
  const std::size_t header_warnings = decoder.warnings().size();
  Bytes pixels(decoder.header().layout.bytes());
  decoder.decode(all_rows(decoder.header().layout), pixels.data());
  return decoder.warnings().size() == header_warnings ? std::optional(pixels) : std::nullopt;
} catch (const InputError&) {
  return std::nullopt;
}

inline std::optional<Bytes> decoded_by_host(const OpenFile& file) {
  return decoded_by_host(*file.open(file.data));
}

/// There is no result if the stages leave the file to the host. The serial part's scratch memory is gone when
/// the parallel part runs.
template <typename Plan>
std::optional<Bytes> decoded_in_two_parts(const OpenFile& file) {
  const auto* const action = dynamic_cast<const TwoPartDecodeAction<Plan>*>(file.action.get());
  if (action == nullptr) return std::nullopt;
  TestRunner runner;
  DecodeItem<Plan> item{&action->plan(), action->plan().place_job(scratch_of(runner))};
  {
    TestRunner serial_runner;
    DecodeItem<Plan> serial_item = item;
    serial_item.coded = static_cast<const std::uint8_t*>(serial_runner.upload(item.plan->coded().view()));
    Plan::run_serial_part(serial_runner, std::span(&serial_item, 1));
  }
  Bytes pixels(file.layout.bytes(), 0xA5);
  int is_irregular = 0;
  item.pixels = pixels.data();
  item.is_irregular = &is_irregular;
  Plan::run_parallel_part(runner, std::span(&item, 1));
  return is_irregular == 0 ? std::optional(pixels) : std::nullopt;
}

}  // namespace warpline::test
