#pragma once

#include <memory>

#include "graph/action.h"
#include "graph/codec_action.h"

namespace warpline {

/// A queue of work on a device, with the memory that the work uses, for one thread. It is all that batching
/// needs of a device, so tests run that logic on a fake one. Its calls throw DeviceOutOfMemory and
/// DeviceError.
class DeviceStream {
 public:
  virtual ~DeviceStream() = default;

  /// Gives device memory that lasts until the batch ends.
  virtual void* allocate(std::size_t bytes) = 0;

  struct Constant {
    void* data;
    /// If this is set, the caller must fill the memory, in this batch.
    bool is_new;
  };

  /// Gives device memory for something derived from the immutable `owner`, which is kept from batch to batch
  /// while there is room. `variant` tells apart several things derived from one owner.
  virtual Constant constant(const std::shared_ptr<const void>& owner, int variant, std::size_t bytes) = 0;

  /// Gives device memory that may outlive the batch, and must be held until the batch ends.
  virtual std::shared_ptr<const DeviceBuffer> allocate_owned(std::size_t bytes) = 0;
  /// Declares that the work queued so far fills what `allocate_owned` has given in this batch.
  virtual void mark_ready() = 0;
  /// Makes the work that is queued from now on wait until the buffer is ready.
  virtual void acquire(const DeviceBuffer& buffer) = 0;

  // These copies are queued, so their memory on the host must last until they are done.
  virtual void copy_up(void* destination, ByteView source) = 0;
  virtual void copy_on_device(void* destination, const void* source, std::size_t bytes) = 0;
  virtual void download(void* destination, const void* source, std::size_t bytes) = 0;

  /// Queues one or more calls whose actions are all of one type.
  virtual void queue_calls(Calls<Action> calls) = 0;
  /// Starts the device stages for actions of the type of `like`.
  virtual std::unique_ptr<DecodeBatch> new_batch(const DecodeAction& like) = 0;
  virtual std::unique_ptr<EncodeBatch> new_batch(const EncodeAction& like) = 0;
};

}  // namespace warpline
