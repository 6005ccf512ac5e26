#include "io/atomic_file.h"

#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "core/byte_order.h"
#include "core/error.h"
#include "tests/support/catch.h"
#include "tests/support/scratch_folder.h"

namespace warpline::test {

TEST_CASE("an atomic file is whole or absent, and leaves nothing behind") {
  using Fate = AtomicFile::Fate;
  const bool is_named = GENERATE(false, true);
  const ScratchFolder folder;
  folder.write("old", "before");
  const auto written = [&](const std::string& name, Replacing replacing, std::string_view content = "after") {
    auto file = std::make_unique<AtomicFile>(folder.path(name),
                                             WriteRules{.replacing = replacing, .is_named = is_named});
    file->append(as_bytes(content));
    return file;
  };
  const auto commit = [&](const std::string& name, Replacing replacing, std::string_view content = "after") {
    const auto file = written(name, replacing, content);
    file->commit();
    return file->fate();
  };

  SECTION("discarded") {
    written("old", Replacing::any);
    CHECK(folder.read("old") == "before");
    CHECK(folder.entries() == 1);
  }
  SECTION("created, with its folders, under the longest name") {
    const std::string name = "a/b/" + std::string(255, 'n');
    CHECK(commit(name, Replacing::nothing) == Fate::created);
    CHECK(folder.read(name) == "after");
    CHECK(folder.entries() == 4);
  }
  SECTION("replacing, with the older mode") {
    std::filesystem::permissions(folder.path("old"), std::filesystem::perms::owner_read);
    CHECK(commit("old", Replacing::any) == Fate::replaced);
    CHECK(folder.read("old") == "after");
    CHECK(std::filesystem::status(folder.path("old")).permissions() == std::filesystem::perms::owner_read);
    CHECK(folder.entries() == 1);
  }
  SECTION("refused, unless the bytes are the same") {
    CHECK_THROWS_AS(commit("old", Replacing::nothing), InputError);
    CHECK_THROWS_AS(commit("old", Replacing::own), InputError);
    CHECK(commit("old", Replacing::own, "before") == Fate::unchanged);
    CHECK(folder.read("old") == "before");
    CHECK(folder.entries() == 1);
  }
  SECTION("none of a group appears if one is refused") {
    const std::array group = {written("new", Replacing::own), written("old", Replacing::own)};
    CHECK_THROWS_AS(AtomicFile::commit_together(std::array{group[0].get(), group[1].get()}), InputError);
    CHECK(!std::filesystem::exists(folder.path("new")));
  }
  SECTION("replacing a link, and not what it points to") {
    std::filesystem::create_symlink(folder.path("old"), folder.path("link"));
    CHECK_THROWS_AS(commit("link", Replacing::own), InputError);
    CHECK(commit("link", Replacing::any) == Fate::replaced);
    CHECK(folder.read("old") == "before");
  }
}

TEST_CASE("a child of fork does not take its parent's hidden names") {
  const ScratchFolder folder;
  const auto create_hidden_file = [&] { std::ofstream(hidden_name(folder.path(), "")) << "x"; };
  create_hidden_file();
  const pid_t child = ::fork();
  create_hidden_file();
  if (child == 0) std::_Exit(0);
  REQUIRE(::waitpid(child, nullptr, 0) == child);
  CHECK(folder.entries() == 3);
}

}  // namespace warpline::test
