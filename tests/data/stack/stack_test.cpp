#include "data/stack/stack.h"

#include "codecs/npy/npy.h"
#include "core/byte_order.h"
#include "tests/support/catch.h"
#include "tests/support/scratch_folder.h"

namespace warpline::test {

TEST_CASE("a row that is given up part of the way leaves no trace in a stack") {
  const ScratchFolder folder;
  Stack stack({folder.path("a.npy"), folder.path("a.index.jsonl")}, {}, 5);
  Sink::Receipt receipt;
  // Only the rows in capitals are committed, and the first has another shape.
  for (const std::string row : {"xxxxxxxx", "ABCD", "yyyy", "EFGH", "zzzz"}) {
    const auto sink = stack.sink_for(row);
    const Layout layout{ElementType::u8, {std::ssize(row)}};
    OutputStream& stream = sink->open({}, &layout);
    stream.append(as_bytes(row).first(3));
    if (row[0] > 'Z') continue;
    stream.end(Buffer::borrow(&row[3], row.size() - 3));
    sink->seal();
    sink->commit(receipt);
  }
  stack.commit(receipt);
  CHECK(folder.read("a.npy") == npy_preamble({ElementType::u8, {2, 4}}) + "ABCDEFGH");
  CHECK(folder.read("a.index.jsonl") ==
        "{\"version\": 1, \"row\": 0, \"input\": \"ABCD\"}\n{\"version\": 1, \"row\": 1, \"input\": "
        "\"EFGH\"}\n");
}

}  // namespace warpline::test
