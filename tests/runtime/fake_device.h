#pragma once

#include <atomic>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <mutex>

#include "graph/serial_stage.h"
#include "runtime/task_batch.h"

// A device in host memory, on which the real batching runs. Like a GPU it does nothing until it is waited
// for, so that work which is queued out of order, or whose memory goes too early, gives wrong bytes.

namespace warpline::test {

/// Adds `kAmount` to each byte. Each amount makes a type of its own, with launches of its own.
template <int kAmount>
struct Add final : Action {
  void launch(gpu::Stream& /*stream*/, Calls<Action> /*calls*/) const override {}
  void check_launchable(const gpu::CudaDevice& /*device*/) const override {}
  bool works_in_place() const override { return true; }
  void run(const HostCall& call) const override {
    for (std::size_t i = 0; i < call.input.data.size(); ++i)
      call.outputs[0].data.data()[i] = call.input.data.data()[i] + kAmount;
  }
};

/// Fills a picture with `value`, or with the first byte of `state` if that is set.
struct FakeDecode final : DecodeAction {
  explicit FakeDecode(std::size_t number) : value(number) {}
  std::size_t upload_bytes() const override { return 1; }
  std::shared_ptr<const SerialStage> serial_stage() const override { return stage; }
  std::unique_ptr<DecodeBatch> new_batch(gpu::Stream& /*stream*/) const override { return nullptr; }

  std::uint8_t value;
  /// The device's verdict is that it needs the host.
  bool is_irregular = false;
  std::shared_ptr<const SerialStage> stage;
  std::shared_ptr<const DeviceBuffer> state;
};

/// Codes a picture as its first byte.
struct FakeEncode final : EncodeAction {
  Bytes finish(const Payload& coded, const EncodeOptions& /*options*/) const override {
    return {*coded.data.data()};
  }
  std::unique_ptr<EncodeBatch> new_batch(gpu::Stream& /*stream*/) const override { return nullptr; }

  bool is_irregular = false;
};

/// Memory that is spoiled when it is freed, and never used again.
class FakeMemory final : public Allocator {
 public:
  Buffer allocate(std::size_t bytes) override {
    const std::lock_guard lock(mutex_);
    if (used + bytes > capacity) throw DeviceOutOfMemory("full");
    peak = std::max<std::size_t>(peak, used += bytes);
    const auto spoil = [this, bytes](std::uint8_t* data) {
      std::fill_n(data, bytes, kSpoiled);
      used -= bytes;
    };
    return {{blocks_.emplace_back(bytes, kSpoiled).data(), spoil}, bytes};
  }

  std::size_t capacity = SIZE_MAX;
  std::atomic<std::size_t> used = 0;
  std::atomic<std::size_t> peak = 0;

 private:
  static constexpr std::uint8_t kSpoiled = 0xEE;

  std::mutex mutex_;
  std::deque<Bytes> blocks_;
};

class FakeStream final : public DeviceStream {
 public:
  explicit FakeStream(FakeMemory& memory) : memory_(memory) {}

  /// Does all that is queued.
  void wait() {
    while (!queue_.empty()) step();
  }

  /// Drops what is still queued, and frees the batch's memory.
  void end_batch() {
    queue_.clear();
    batch_memory_.clear();
    event_ = nullptr;
  }

  void* allocate(std::size_t bytes) override {
    return batch_memory_.emplace_back(memory_.allocate(bytes)).data();
  }

  Constant constant(const std::shared_ptr<const void>& owner, int variant, std::size_t bytes) override {
    Buffer& kept = constants_[{owner, variant}];
    const bool is_new = kept.data() == nullptr;
    if (is_new) kept = memory_.allocate(bytes);
    return {kept.data(), is_new};
  }

  std::shared_ptr<const DeviceBuffer> allocate_owned(std::size_t bytes) override {
    if (!event_) event_ = std::make_shared<Event>();
    return std::make_shared<OwnedBuffer>(memory_.allocate(bytes), event_);
  }

  void mark_ready() override {
    if (!event_) return;
    event_->stream = this;
    queue_.emplace_back([event = std::exchange(event_, nullptr)] { event->stream = nullptr; });
  }

  void acquire(const DeviceBuffer& buffer) override { buffer.acquire(this); }

  void copy_up(void* destination, ByteView source) override {
    uploaded_bytes += source.size();
    copy_on_device(destination, source.data(), source.size());
  }

  void copy_on_device(void* destination, const void* source, std::size_t bytes) override {
    queue_.emplace_back([=] { std::memcpy(destination, source, bytes); });
  }

  void download(void* destination, const void* source, std::size_t bytes) override {
    downloaded_bytes += bytes;
    copy_on_device(destination, source, bytes);
  }

  void queue_calls(Calls<Action> calls) override {
    launches.push_back(calls.size());
    for (const DeviceCall<Action>& call : calls) {
      queue_.emplace_back(
          [&action = call.action, input = view_of(*call.input), output = view_of(call.outputs[0])]() mutable {
            action.run({input, {}, {&output, 1}, heap(), 1});
          });
    }
  }

  std::unique_ptr<DecodeBatch> new_batch(const DecodeAction& /*like*/) override {
    return std::make_unique<Decoding>(*this);
  }

  std::unique_ptr<EncodeBatch> new_batch(const EncodeAction& /*like*/) override {
    return std::make_unique<Encoding>(*this);
  }

  /// This holds the number of items in each launch, those of the codecs too.
  std::vector<std::size_t> launches;
  std::size_t uploaded_bytes = 0;
  std::size_t downloaded_bytes = 0;

 private:
  struct Event {
    /// It is set from when the event is recorded until that stream reaches it.
    FakeStream* stream = nullptr;

    void wait() const {
      while (stream != nullptr) stream->step();
    }
  };

  class OwnedBuffer final : public DeviceBuffer {
   public:
    OwnedBuffer(Buffer memory, std::shared_ptr<const Event> ready)
        : memory_(std::move(memory)), ready_(std::move(ready)) {}

    void* data() const override { return memory_.data(); }
    std::size_t size() const override { return memory_.size(); }
    int device_index() const override { return 0; }
    void acquire(void* stream) const override {
      static_cast<FakeStream*>(stream)->queue_.emplace_back([ready = ready_] { ready->wait(); });
    }
    void release(void* stream) const override {
      static_cast<FakeStream*>(stream)->queue_.emplace_back([kept = memory_] {});
    }
    void release_on_all_streams() const override {}
    void copy_to_host(void* destination) const override {
      ready_->wait();
      std::memcpy(destination, data(), size());
    }

   private:
    Buffer memory_;
    std::shared_ptr<const Event> ready_;
  };

  class Decoding final : public DecodeBatchOf<FakeDecode> {
   public:
    explicit Decoding(FakeStream& stream) : stream_(stream) {}

    void add_item(const FakeDecode& action, const DeviceArray& pixels) override {
      items_.emplace_back(&action, pixels);
    }
    void upload() override {}
    void launch() override {
      stream_.launches.push_back(items_.size());
      stream_.queue_.emplace_back([this] {
        for (const auto& [action, pixels] : items_) {
          const int value =
              action->state ? *static_cast<std::uint8_t*>(action->state->data()) : action->value;
          if (!action->is_irregular) std::memset(pixels.data, value, pixels.layout.bytes());
        }
      });
    }
    bool needs_host(std::size_t item) const override { return items_[item].first->is_irregular; }

   private:
    FakeStream& stream_;
    std::vector<std::pair<const FakeDecode*, DeviceArray>> items_;
  };

  class Encoding final : public EncodeBatchOf<FakeEncode> {
   public:
    explicit Encoding(FakeStream& stream) : stream_(stream) {}

    void add_item(const FakeEncode& action, const DeviceArray& pixels, Buffer& coded) override {
      coded = heap().allocate(1);
      items_.push_back({action.is_irregular, pixels.data, coded.data()});
    }
    void launch() override { stream_.launches.push_back(items_.size()); }
    void download() override {
      for (const Item& item : items_) stream_.download(item.coded, item.pixels, 1);
    }
    bool needs_host(std::size_t item) const override { return items_[item].is_irregular; }

   private:
    struct Item {
      bool is_irregular;
      const void* pixels;
      void* coded;
    };

    FakeStream& stream_;
    std::vector<Item> items_;
  };

  static Payload view_of(const DeviceArray& array) {
    return {array.layout, Buffer::borrow(array.data, array.layout.bytes())};
  }

  void step() {
    const std::function<void()> work = std::move(queue_.front());
    queue_.pop_front();
    work();
  }

  FakeMemory& memory_;
  std::deque<std::function<void()>> queue_;
  std::vector<Buffer> batch_memory_;
  std::map<std::pair<std::shared_ptr<const void>, int>, Buffer> constants_;
  std::shared_ptr<Event> event_;
};

/// Queues every stage of a batch, in a lane's order.
inline void queue_stages(TaskBatch& batch) {
  batch.upload();
  batch.decode();
  for (std::size_t phase = 0; phase < batch.phase_count(); ++phase) batch.compute(phase);
  batch.encode();
  batch.download();
}

class FakeDevice final : public Device {
 public:
  std::string name() const override { return "fake"; }
  Allocator& staging() override { return staging_; }
  std::uint64_t peak_bytes() const override { return memory.peak; }
  std::uint64_t usable_bytes() const override { return memory.capacity; }
  std::unique_ptr<Lane> open_lane(int /*number*/, Timeline& /*timeline*/) override {
    return std::make_unique<FakeLane>(*this);
  }

  FakeMemory memory;
  /// It is called before a batch is computed, and may throw, wait, or settle tasks itself.
  std::function<void(std::span<Task* const>)> hook = [](std::span<Task* const>) {};

 private:
  class FakeLane final : public Lane {
   public:
    explicit FakeLane(FakeDevice& device) : device_(device), stream_(device.memory) {}

    void process(std::span<Task* const> offered) override {
      device_.hook(offered);
      std::vector<Task*> tasks(offered.begin(), offered.end());
      std::erase_if(tasks, [](const Task* task) { return task->status != Task::Status::pending; });
      try {
        TaskBatch batch(stream_, device_.staging(), tasks);
        queue_stages(batch);
        stream_.wait();
        batch.conclude();
      } catch (const DeviceOutOfMemory&) {
        stream_.end_batch();
        for (Task* task : tasks) task->results.clear();
        throw;
      }
      stream_.end_batch();
    }

   private:
    FakeDevice& device_;
    FakeStream stream_;
  };

  FakeMemory staging_;
};

}  // namespace warpline::test
