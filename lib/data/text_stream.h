#pragma once

#include "core/byte_order.h"
#include "data/writer.h"

namespace warpline {

/// Keeps a record that has no file of its own.
struct TextStream final : OutputStream {
  void append(ByteView bytes) override { text += as_text(bytes); }
  void rewrite_start(ByteView bytes) override { text.replace(0, bytes.size(), as_text(bytes)); }
  void end(const Buffer& bytes) override { append(bytes.view()); }

  std::string text;
};

}  // namespace warpline
