#pragma once

#include <cstddef>
#include <memory>

#include "graph/action.h"

// A codec that can work on a device offers these actions, which stand before and after a program. Each has
// a host stage, which handles the file's headers, and device stages, which handle the pixels. They are
// optional: where there is no device, or the device hands an item back, the codec's own host code does it
// all.

namespace warpline {

class DecodeBatch;
class EncodeBatch;
struct EncodeOptions;
struct SerialStage;

/// Decodes one picture into the input of a program. Its host stage has run by the time that it exists, and
/// it keeps the file's bytes alive. It is immutable.
class DecodeAction {
 public:
  virtual ~DecodeAction() = default;

  /// Tells how many bytes cross the bus in place of the pixels.
  virtual std::size_t upload_bytes() const = 0;
  /// Gives the stage that a device must run first, if the format has one. This action then joins no batch:
  /// the one that the stage returns takes its place.
  virtual std::shared_ptr<const SerialStage> serial_stage() const { return nullptr; }
  /// Starts a batch for actions of this one's type. `DecodeActionOf` implements this.
  virtual std::unique_ptr<DecodeBatch> new_batch(gpu::Stream& stream) const = 0;
};

/// Encodes a result of a program, so that its pixels need not leave the device. It is immutable.
class EncodeAction {
 public:
  virtual ~EncodeAction() = default;

  /// The host stage makes a whole file of the bytes that the device stages gave.
  virtual Bytes finish(const Payload& coded, const EncodeOptions& options) const = 0;
  /// Starts a batch for actions of this one's type. `EncodeActionOf` implements this.
  virtual std::unique_ptr<EncodeBatch> new_batch(gpu::Stream& stream) const = 0;
};

/// The device stages of one type of action, for the items of one batch, which are numbered from 0 as they
/// are added. There is at least one. A lane makes the calls in the order in which they are declared.
class DecodeBatch {
 public:
  virtual ~DecodeBatch() = default;

  /// Finds the item's memory and queues nothing. `action` outlives the batch.
  virtual void add(const DecodeAction& action, const DeviceArray& pixels) = 0;
  virtual void upload() = 0;
  virtual void launch() = 0;
  /// Gives the verdict, once the stream is done. The pixels of an item that needs the host may be anything.
  virtual bool needs_host(std::size_t item) const = 0;
};

/// The device stages of encoding are batched in the same way.
class EncodeBatch {
 public:
  virtual ~EncodeBatch() = default;

  /// Once the stream has got past `download`, `coded` holds what the action's `finish` takes. Both it and
  /// `action` outlive the batch.
  virtual void add(const EncodeAction& action, const DeviceArray& pixels, Buffer& coded) = 0;
  /// It may wait for the stream, to learn the sizes.
  virtual void launch() = 0;
  virtual void download() = 0;
  virtual bool needs_host(std::size_t /*item*/) const { return false; }
};

/// The base of a batch whose actions are of the type `A`.
template <typename A>
class DecodeBatchOf : public DecodeBatch {
  virtual void add_item(const A& action, const DeviceArray& pixels) = 0;

  void add(const DecodeAction& action, const DeviceArray& pixels) final {
    add_item(static_cast<const A&>(action), pixels);
  }
};

template <typename A>
class EncodeBatchOf : public EncodeBatch {
  virtual void add_item(const A& action, const DeviceArray& pixels, Buffer& coded) = 0;

  void add(const EncodeAction& action, const DeviceArray& pixels, Buffer& coded) final {
    add_item(static_cast<const A&>(action), pixels, coded);
  }
};

namespace gpu {

/// A codec's `*_launcher.cpp` specialises these, as an operation's does `launcher_for`.
template <typename A>
std::unique_ptr<DecodeBatchOf<A>> new_decode_batch(Stream& stream);
template <typename A>
std::unique_ptr<EncodeBatchOf<A>> new_encode_batch(Stream& stream);

}  // namespace gpu

/// The base of the action `Self`, whose device stages are `gpu::new_decode_batch<Self>`.
template <typename Self>
class DecodeActionOf : public DecodeAction {
 public:
  std::unique_ptr<DecodeBatch> new_batch([[maybe_unused]] gpu::Stream& stream) const final {
    if constexpr (gpu::kHasLaunchers) return gpu::new_decode_batch<Self>(stream);
    return nullptr;
  }
};

/// The base of the action `Self`, whose device stages are `gpu::new_encode_batch<Self>`.
template <typename Self>
class EncodeActionOf : public EncodeAction {
 public:
  std::unique_ptr<EncodeBatch> new_batch([[maybe_unused]] gpu::Stream& stream) const final {
    if constexpr (gpu::kHasLaunchers) return gpu::new_encode_batch<Self>(stream);
    return nullptr;
  }
};

}  // namespace warpline
