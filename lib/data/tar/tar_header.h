#pragma once

#include "data/tar/member.h"

// The headers of the members that are written. They are in GNU's format, which keeps names as bytes, at any
// length. Any thread may make them, so the one that puts an archive together only copies. The calls throw
// InputError.

namespace warpline {

/// Returns an entry for a result that comes from no archive, with the time of the file that it was made from.
std::shared_ptr<archive_entry> entry_for(const Input& input);

/// Gives the header of a folder, a link or a device, as `entry` has it.
Bytes bare_header(archive_entry& entry);

/// Gives the header of a regular file with the owner, mode and time of `entry`, which is changed.
Bytes file_header(archive_entry& entry, const std::string& name, std::uint64_t size);

}  // namespace warpline
