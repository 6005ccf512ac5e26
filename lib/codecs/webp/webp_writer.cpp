#include "codecs/webp/webp_writer.h"

#include <webp/encode.h>
#include <webp/mux.h>

#include <memory>

#include "core/byte_order.h"
#include "core/error.h"

namespace warpline {
namespace {

void check(bool succeeded) {
  if (!succeeded) fail(ErrorCode::write_failed, "WebP: the picture cannot be encoded");
}

Bytes with_chunks(ByteView bare, const EncodeOptions& options) {
  const WebPData picture{bare.data(), bare.size()};
  const std::unique_ptr<WebPMux, void (*)(WebPMux*)> mux(WebPMuxCreate(&picture, 0), WebPMuxDelete);
  check(mux != nullptr);
  for (const auto& [name, bytes] :
       {std::pair("ICCP", options.profile), {"EXIF", options.exif}, {"XMP ", options.xmp}}) {
    const WebPData chunk{bytes.data(), bytes.size()};
    check(bytes.empty() || WebPMuxSetChunk(mux.get(), name, &chunk, 0) == WEBP_MUX_OK);
  }
  WebPData file{};
  const std::unique_ptr<WebPData, void (*)(WebPData*)> file_owner(&file, WebPDataClear);
  check(WebPMuxAssemble(mux.get(), &file) == WEBP_MUX_OK);
  return copy_of({file.bytes, file.size});
}

}  // namespace

Bytes encode_webp(const Payload& picture, const EncodeOptions& options) {
  constexpr int kThoroughMethod = 6;
  const Pictures shape = pictures_of(picture.layout);
  WebPConfig config;
  WebPPicture canvas;
  check(WebPConfigInit(&config) != 0 && WebPPictureInit(&canvas) != 0);
  config.quality = static_cast<float>(options.quality);
  config.lossless = config.exact = options.lossless ? 1 : 0;
  if (options.optimize) config.method = kThoroughMethod;

  WebPMemoryWriter writer;
  WebPMemoryWriterInit(&writer);
  const std::unique_ptr<WebPMemoryWriter, void (*)(WebPMemoryWriter*)> writer_owner(&writer,
                                                                                    WebPMemoryWriterClear);
  const std::unique_ptr<WebPPicture, void (*)(WebPPicture*)> canvas_owner(&canvas, WebPPictureFree);
  canvas.use_argb = 1;
  canvas.width = static_cast<int>(shape.width);
  canvas.height = static_cast<int>(shape.height);
  canvas.writer = WebPMemoryWrite;
  canvas.custom_ptr = &writer;
  const auto import_pixels = shape.channels == 4 ? WebPPictureImportRGBA : WebPPictureImportRGB;
  if (import_pixels(&canvas, picture.data.data(), canvas.width * shape.channels) == 0) throw std::bad_alloc();
  if (WebPEncode(&config, &canvas) == 0 && canvas.error_code == VP8_ENC_ERROR_PARTITION0_OVERFLOW)
    fail(ErrorCode::too_large, "WebP: the picture has too much detail for its size; lower `quality`");
  if (canvas.error_code == VP8_ENC_ERROR_OUT_OF_MEMORY) throw std::bad_alloc();
  check(canvas.error_code == VP8_ENC_OK);
  return with_chunks({writer.mem, writer.size}, options);
}

}  // namespace warpline
