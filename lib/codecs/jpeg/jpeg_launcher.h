#pragma once

#include <vector>

#include "kernels/jpeg/jpeg_decode_job.h"
#include "kernels/jpeg/jpeg_encode.h"
#include "runtime/cuda/stream.h"

// The JPEG codec for one batch of a stream. Each call but `add` does nothing if nothing was added.

namespace warpline::gpu {

class JpegDecoding {
 public:
  /// For a file that `is_decodable_in_stages`, which must outlive this. Files are numbered from 0.
  void add(Stream& stream, const Payload& file, void* pixels);
  bool is_empty() const { return jobs_.empty(); }

  void upload(Stream& stream);
  void launch(Stream& stream);
  /// Once the stream has got past `launch`. If not, the file's pixels are whatever their memory held.
  bool is_regular(std::size_t file) const { return findings_[file].is_regular(); }

 private:
  std::vector<math::jpeg::DecodeJob> jobs_;
  std::vector<ByteView> scans_;
  math::jpeg::Findings* findings_ = nullptr;
};

class JpegEncoding {
 public:
  /// `download` makes `scan` the coded form of the picture on the device.
  void add(Stream& stream, const Layout& layout, const void* pixels,
           const std::shared_ptr<const JpegCoding>& coding, Payload& scan);
  bool is_empty() const { return jobs_.empty(); }

  /// Waits for the stream midway, to learn the sizes.
  void launch(Stream& stream);
  void download(Stream& stream);

 private:
  std::vector<math::jpeg::EncodeJob> jobs_;
  std::vector<Payload*> scans_;
  /// All the scans lie together, so that one copy brings them down.
  void* device_bytes_ = nullptr;
  Buffer host_bytes_;
};

}  // namespace warpline::gpu
