#include "data/pipes/standard_input.h"

#include "codecs/source.h"
#include "core/error.h"
#include "data/tar/member.h"
#include "io/spool.h"
#include "io/standard_streams.h"

namespace warpline {
namespace {

/// Reads on until the pipe ends or the spool has `enough`.
void read_pipe(Spool& spool, std::uint64_t enough) {
  Bytes block(std::min<std::uint64_t>(enough, kMiB));
  while (spool.size() < enough) {
    const std::size_t count = read_standard_input(block);
    if (count == 0) return;
    spool.append(ByteView(block).first(count));
  }
}

Held take_standard_input() {
  if (std::optional<InputFile> file = standard_input_as_file()) return {std::move(*file)};
  constexpr std::size_t kMostInMemory = 16 * kMiB;
  Spool start(kMostInMemory);
  read_pipe(start, kTarBlockBytes);
  InputFile head = start.content();
  if (starts_as_archive(head)) return {.content = std::move(head), .is_start_of_pipe = true};
  Spool whole(kMostInMemory);
  head.read_blocks([&](ByteView block) { whole.append(block); });
  read_pipe(whole, UINT64_MAX);
  return {whole.content()};
}

std::string name_for(const InputFile& content) try {
  return fmt::format("stdin.{}", starts_as_archive(content) ? "tar" : Source(content).format());
} catch (const InputError&) {
  // It may be a table. If not, it fails when its turn comes.
  return "stdin";
}

}  // namespace

Input standard_input() try {
  if (::isatty(STDIN_FILENO) == 1)
    refuse("standard input is a terminal; pipe a picture, an array or a tar into it");
  auto held = std::make_shared<const Held>(take_standard_input());
  return {
      .path = "-", .mirrored = std::make_shared<const std::string>(name_for(held->content)), .held = held};
} catch (const InputError& error) {
  refuse("standard input: {}", error.what());
}

}  // namespace warpline
