#include "io/atomic_file.h"

#include "io/byte_order.h"
#include "tests/support/catch.h"
#include "tests/support/scratch_folder.h"

namespace warpline::test {

TEST_CASE("an atomic file is whole or absent, and leaves nothing behind") {
  const auto staging = GENERATE(AtomicFile::Staging::unnamed_if_possible, AtomicFile::Staging::named);
  const ScratchFolder folder;
  folder.write("old", "before");
  const auto write = [&](const std::string& name, bool overwrite) {
    AtomicFile file(folder.path(name), "", staging);
    file.append(as_bytes("after"));
    CHECK(folder.read(name) != "after");
    return file.commit(overwrite);
  };

  SECTION("discarded") {
    AtomicFile(folder.path("old"), "", staging).append(as_bytes("after"));
    CHECK(folder.read("old") == "before");
    CHECK(folder.entries() == 1);
  }
  SECTION("created, with its folders, under the longest name") {
    const std::string name = "a/b/" + std::string(255, 'n');
    CHECK(write(name, false) == AtomicFile::Commit::created);
    CHECK(folder.read(name) == "after");
    CHECK(folder.entries() == 4);
  }
  SECTION("replacing") {
    CHECK(write("old", true) == AtomicFile::Commit::replaced);
    CHECK(folder.read("old") == "after");
    CHECK(folder.entries() == 1);
  }
  SECTION("refused") {
    CHECK(write("old", false) == AtomicFile::Commit::refused);
    CHECK(folder.read("old") == "before");
    CHECK(folder.entries() == 1);
  }
  SECTION("replacing a link, and not what it points to") {
    std::filesystem::create_symlink(folder.path("old"), folder.path("link"));
    CHECK(write("link", true) == AtomicFile::Commit::replaced);
    CHECK(folder.read("old") == "before");
  }
}

}  // namespace warpline::test
