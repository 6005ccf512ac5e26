#include "data/stack/stack.h"

#include "codecs/npy/npy.h"
#include "core/byte_order.h"
#include "core/error.h"
#include "core/escape.h"
#include "core/layout.h"
#include "data/files/transform_files.h"

namespace warpline {
namespace {

std::string mend_for(const Layout& row, const Layout& first) {
  if (row.shape == first.shape)
    return message("give them one type, with `dtype` or `depth`, or in a transform `precision`");
  if (row.shape.size() != first.shape.size())
    return "stack batches apart from single pictures, and arrays by their axes";
  // A picture's channels are its first or its last axis.
  const auto differs_only_at = [&](std::size_t axis) {
    Shape shape = row.shape;
    shape[axis] = first.shape[axis];
    return shape == first.shape && std::max(row.shape[axis], first.shape[axis]) <= 4;
  };
  if (row.shape.size() == 3 && first.shape.size() == 3 && (differs_only_at(0) || differs_only_at(2)))
    return message("give them the same channels, as with `channels` rgb, or `channels` index for masks");
  return message(
      "resize them to one size, with `size` WxH and `fit` cover, contain or fill, and add `channels` rgb");
}

}  // namespace

template <typename Write>
void Stack::guard(Write write) {
  if (failure_) throw InputError(*failure_);
  try {
    write();
  } catch (const std::exception&) {
    failure_ = current_input_error();
    is_spoilt_ = true;
    files_.clear();
    throw;
  }
}

class Stack::Row final : public Sink {
 public:
  Row(Stack& stack, const std::string& input) : stack_(stack), input_(input) {}

  void begin(Contents contents) override {
    contents_ = std::move(contents);
    if (!contents_.has_failed) stack_.begin_row(input_, contents_);
  }

  void append(std::size_t result, ByteView bytes) override {
    stack_.guard([&] { stack_.files_[result]->append(bytes); });
  }

  void commit(Receipt& receipt) override {
    if (contents_.has_failed) return;
    stack_.end_row(input_, contents_.record);
    receipt.written = stack_.array_paths();
  }

 private:
  Stack& stack_;
  const std::string& input_;
  Contents contents_;
};

std::unique_ptr<Sink> Stack::sink_for(const std::string& input) {
  return std::make_unique<Row>(*this, input);
}

void Stack::begin_row(const std::string& input, const Sink::Contents& contents) {
  const std::vector<std::optional<Layout>>& layouts = contents.results;
  if (rows_ == 0) {
    transform_ = contents.transform;
    first_input_ = input;
    layouts_.clear();
    for (const auto& layout : layouts) layouts_.push_back(layout.value_or(Layout()));
  }
  for (std::size_t i = 0; i < layouts_.size(); ++i) {
    const Layout row = layouts[i].value_or(Layout());
    const Layout& first = layouts_[i];
    if (row.type == first.type && row.shape == first.shape) continue;
    fail(ErrorCode::mismatch, "gives {} {}, and the stack's rows are {} {}, as {} gave; {}",
         name_of(row.type), to_string(row.shape), name_of(first.type), to_string(first.shape), first_input_,
         mend_for(row, first));
  }
  if (contents.transform != transform_) {
    fail(ErrorCode::mismatch,
         "its depth or its transform is not that of {}, so no one inverse would suit the stack; "
         "convert the inputs first, with resize `scale` 1 and `depth`",
         first_input_);
  }
  guard([&] {
    if (rows_ == 0) {
      files_.clear();
      for (const std::string& path : paths_) files_.push_back(std::make_unique<AtomicFile>(path, rules_));
      // Blank until the end, so that what a kill leaves under a hidden name is no array.
      for (std::size_t i = 0; i < layouts_.size(); ++i) files_[i]->append(Bytes(preamble(i, 0).size()));
    } else if (has_partial_row_) {
      drop_partial_row();
    }
  });
  has_partial_row_ = true;
}

void Stack::drop_partial_row() {
  for (std::size_t i = 0; i < layouts_.size(); ++i)
    files_[i]->truncate(preamble(i, 0).size() + rows_ * layouts_[i].bytes());
}

void Stack::end_row(const std::string& input, const std::optional<std::string>& record) {
  constexpr std::size_t kBlockBytes = 65536;
  guard([&] {
    // A long run should not learn only at its end that it may not take its name.
    for (std::size_t i = 0; i < layouts_.size() && rows_ == 0; ++i)
      files_[i]->check_can_commit(preamble(i, 0).size());
    pending_index_ += fmt::format(R"({{"version": 1, "row": {}, "input": {})", rows_, json_string(input));
    if (record) pending_index_ += R"(, "record": )" + record->substr(0, record->find_last_not_of('\n') + 1);
    pending_index_ += "}\n";
    if (pending_index_.size() >= kBlockBytes)
      files_.back()->append(as_bytes(std::exchange(pending_index_, {})));
  });
  ++rows_;
  has_partial_row_ = false;
}

std::string Stack::preamble(std::size_t array, std::size_t rows) const {
  const auto with_rows_of = [&](std::size_t count) {
    Layout whole = layouts_[array];
    whole.shape.insert(whole.shape.begin(), static_cast<std::int64_t>(count));
    return whole;
  };
  return npy_preamble(with_rows_of(rows), npy_preamble(with_rows_of(most_rows_)).size());
}

void Stack::check_names_are_free() const {
  if (is_spoilt_ && failure_ && failure_->code() == ErrorCode::exists) throw InputError(*failure_);
}

void Stack::commit(Sink::Receipt& receipt) {
  guard([&] {
    if (rows_ == 0) return;
    drop_partial_row();
    files_.back()->append(as_bytes(pending_index_));
    for (std::size_t i = 0; i < layouts_.size(); ++i) files_[i]->rewrite_start(as_bytes(preamble(i, rows_)));
    const TransformUpdate update(transform_path_, Format::npy, transform_,
                                 [this](const std::string&) { return rules_; });
    if (const auto& text = update.text()) {
      // The index stays last.
      const auto file =
          files_.insert(files_.end() - 1, std::make_unique<AtomicFile>(transform_path_, rules_));
      (*file)->append(as_bytes(*text));
    }
    AtomicFile::commit_together(files_, true);
    update.finish();
    receipt.replaced = std::ranges::count(files_, AtomicFile::Fate::replaced, &AtomicFile::fate);
    receipt.written = array_paths();
  });
}

}  // namespace warpline
