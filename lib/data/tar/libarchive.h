#pragma once

#include <archive.h>
#include <archive_entry.h>

#include "core/error.h"
#include "core/shared_library.h"

namespace warpline {

/// libarchive brings libxml2, ICU and five compressors, which take longer to load than a small job takes to
/// run. So it is loaded for the first archive.
class Libarchive : FunctionTable {
  Libarchive() : FunctionTable("libarchive.so.13") {}

 public:
  /// Throws InputError if it is missing.
  static const Libarchive& get() {
    static const Libarchive library;
    if (!library.is_whole())
      fail(ErrorCode::unsupported, "tar needs libarchive 3; install the package libarchive13");
    return library;
  }

// NOLINTBEGIN(bugprone-macro-parentheses): it declares a name
#define WARPLINE_ARCHIVE(name) \
  const decltype(&archive_##name) name = find<decltype(&archive_##name)>("archive_" #name)
  // NOLINTEND(bugprone-macro-parentheses)
  WARPLINE_ARCHIVE(error_string);
  WARPLINE_ARCHIVE(filter_bytes);
  WARPLINE_ARCHIVE(read_new);
  WARPLINE_ARCHIVE(read_free);
  WARPLINE_ARCHIVE(read_support_format_tar);
  WARPLINE_ARCHIVE(read_set_options);
  WARPLINE_ARCHIVE(read_open2);
  WARPLINE_ARCHIVE(read_next_header2);
  WARPLINE_ARCHIVE(read_header_position);
  WARPLINE_ARCHIVE(read_data_block);
  WARPLINE_ARCHIVE(write_new);
  WARPLINE_ARCHIVE(write_free);
  WARPLINE_ARCHIVE(write_set_format_gnutar);
  WARPLINE_ARCHIVE(write_set_bytes_per_block);
  WARPLINE_ARCHIVE(write_open);
  WARPLINE_ARCHIVE(write_header);
  WARPLINE_ARCHIVE(entry_new);
  WARPLINE_ARCHIVE(entry_free);
  WARPLINE_ARCHIVE(entry_pathname);
  WARPLINE_ARCHIVE(entry_hardlink);
  WARPLINE_ARCHIVE(entry_filetype);
  WARPLINE_ARCHIVE(entry_size);
  WARPLINE_ARCHIVE(entry_sparse_count);
  WARPLINE_ARCHIVE(entry_copy_pathname);
  WARPLINE_ARCHIVE(entry_copy_hardlink);
  WARPLINE_ARCHIVE(entry_set_filetype);
  WARPLINE_ARCHIVE(entry_set_perm);
  WARPLINE_ARCHIVE(entry_set_mtime);
  WARPLINE_ARCHIVE(entry_set_size);
#undef WARPLINE_ARCHIVE
};

}  // namespace warpline
