#include "data/stack/stack.h"

#include <deque>

#include "codecs/npy/npy.h"
#include "core/byte_order.h"
#include "core/error.h"
#include "core/escape.h"
#include "core/layout.h"
#include "data/files/transform_files.h"
#include "data/text_stream.h"

namespace warpline {
namespace {

std::string index_start(std::size_t row) {
  return fmt::format(R"({{"version": 1, "row": {}, "input": )", row);
}

std::string mend_for(const Layout& row, const Layout& first) {
  if (row.shape == first.shape)
    return message("give them one type, with `dtype` or `depth`, or in a transform `precision`");
  if (row.shape.size() != first.shape.size())
    return "stack batches apart from single pictures, and arrays by their axes";
  if (row.shape.size() == 4 && row.shape[0] != first.shape[0])
    return message("they differ in their number of pages or pictures; `frames` first takes one page of each");
  // A picture's channels are its first or its last axis.
  const auto differs_only_at = [&](std::size_t axis) {
    Shape shape = row.shape;
    shape[axis] = first.shape[axis];
    return shape == first.shape && std::max(row.shape[axis], first.shape[axis]) <= 4;
  };
  if (row.shape.size() == 3 && (differs_only_at(0) || differs_only_at(2)))
    return message("give them the same channels, as with `channels` rgb, or `channels` index for masks");
  return message(
      "resize them to one size, with `size` WxH and `fit` cover, contain or fill, and add `channels` rgb");
}

}  // namespace

template <typename Write>
void Stack::guard(Write write) {
  if (const std::optional<InputError> error = failure()) throw InputError(*error);
  try {
    write();
  } catch (const std::exception&) {
    const InputError error = current_input_error();
    std::call_once(spoiling_, [&] {
      failure_ = error;
      is_spoilt_ = true;
    });
    throw;
  }
}

class Stack::Row final : public Sink {
 public:
  Row(Stack& stack, const std::string& input) : stack_(stack), input_(input) {}

  void describe_transform(TransformEntry entry) override { transform_.push_back(std::move(entry)); }

  OutputStream& open(Output output, const Layout* array) override {
    if (array == nullptr) return record_;
    if (parts_.empty()) stack_.begin_row(input_);
    stack_.begin_array(output.key.tag, *array, transform_);
    return parts_.emplace_back(stack_, *stack_.files_[output.key.tag]);
  }

  void seal() override {
    if (!parts_.empty()) stack_.end_row(input_, record_.text);
  }

  void commit(Receipt& /*receipt*/) override {
    for (const Part& part : parts_) stack_.guard([&] { part.fill(); });
  }

 private:
  /// The row in one of the arrays.
  class Part final : public OutputStream {
   public:
    Part(Stack& stack, AtomicFile& file) : stack_(stack), file_(file) {}

    void append(ByteView bytes) override {
      stack_.guard([&] { file_.append(bytes); });
    }
    void rewrite_start(ByteView /*bytes*/) override { throw std::logic_error("a row has no header"); }
    void end(const Buffer& bytes) override {
      // To reserve a place takes about as long as to copy this much. The first row is read back at once.
      constexpr std::size_t kWorthReserving = 32768;
      if (bytes.size() < kWorthReserving || stack_.rows_ == 0) return append(bytes.view());
      stack_.guard([&] { place_ = file_.reserve(bytes); });
    }
    void fill() const {
      if (place_) place_->fill();
    }

   private:
    Stack& stack_;
    AtomicFile& file_;
    std::optional<AtomicFile::Reservation> place_;
  };

  Stack& stack_;
  const std::string& input_;
  std::vector<TransformEntry> transform_;
  std::deque<Part> parts_;
  TextStream record_;
};

std::unique_ptr<Sink> Stack::sink_for(const std::string& input) {
  return std::make_unique<Row>(*this, input);
}

void Stack::begin_row(const std::string& input) {
  guard([&] {
    if (rows_ == 0) {
      first_input_ = input;
      layouts_.assign(paths_.size() - 1, {});
      files_.clear();
      for (const std::string& path : paths_) files_.push_back(std::make_unique<AtomicFile>(path, rules_));
    } else if (has_partial_row_) {
      drop_partial_row();
    }
  });
  has_partial_row_ = true;
}

void Stack::begin_array(std::size_t array, const Layout& layout,
                        const std::vector<TransformEntry>& transform) {
  if (rows_ == 0) {
    layouts_[array] = layout;
    transform_ = transform;
    // The preamble is blank until the end, so that what a kill leaves under a hidden name is no array.
    return guard([&] { files_[array]->append(Bytes(start_of(array, 0))); });
  }
  if (const Layout& first = layouts_[array]; layout.type != first.type || layout.shape != first.shape) {
    fail(ErrorCode::mismatch, "gives {} {}, and the stack's rows are {} {}, as {} gave; {}",
         name_of(layout.type), to_string(layout.shape), name_of(first.type), to_string(first.shape),
         first_input_, mend_for(layout, first));
  }
  if (!std::ranges::equal(transform, transform_, {}, &TransformEntry::json, &TransformEntry::json)) {
    fail(ErrorCode::mismatch,
         "its depth or its transform is not that of {}, so no one inverse would suit the stack; "
         "convert the inputs first, with resize `scale` 1 and `depth`",
         first_input_);
  }
}

void Stack::drop_partial_row() {
  for (std::size_t i = 0; i < layouts_.size(); ++i) files_[i]->truncate(start_of(i, rows_));
}

void Stack::end_row(const std::string& input, std::string_view record) {
  constexpr std::size_t kBlockBytes = 65536;
  guard([&] {
    // A long run should not learn only at its end that it may not take its name.
    for (std::size_t i = 0; i < layouts_.size() && rows_ == 0; ++i)
      files_[i]->check_can_commit(start_of(i, 0));
    pending_index_ += index_start(rows_) + json_string(input);
    if (!record.empty())
      pending_index_.append(R"(, "record": )").append(record.substr(0, record.find_last_not_of('\n') + 1));
    pending_index_ += "}\n";
    if (pending_index_.size() < kBlockBytes) return;
    files_.back()->append(as_bytes(pending_index_));
    pending_index_.clear();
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

std::size_t Stack::start_of(std::size_t array, std::size_t row) const {
  return preamble(array, 0).size() + row * layouts_[array].bytes();
}

// This is rare, so the files are simply copied without those rows.
void Stack::drop_rows(std::span<const std::size_t> dropped) {
  const auto is_kept = [&](std::size_t row) { return !std::ranges::binary_search(dropped, row); };
  for (std::size_t i = 0; i < layouts_.size(); ++i) {
    const InputFile whole = files_[i]->content();
    const std::size_t start = start_of(i, 0);
    const std::size_t row_bytes = layouts_[i].bytes();
    files_[i] = std::make_unique<AtomicFile>(paths_[i], rules_);
    const auto copy = [&](ByteView block) { files_[i]->append(block); };
    copy(Bytes(start));
    for (std::size_t row = 0; row < rows_; ++row) {
      if (is_kept(row)) whole.part(start + row * row_bytes, row_bytes).read_blocks(copy);
    }
  }
  const Buffer index = files_.back()->content().read_all(heap());
  files_.back() = std::make_unique<AtomicFile>(paths_.back(), rules_);
  std::string_view rest = as_text(index.view());
  std::size_t kept = 0;
  for (std::size_t row = 0; row < rows_; ++row) {
    const std::string_view line = rest.substr(0, rest.find('\n') + 1);
    rest.remove_prefix(line.size());
    if (is_kept(row))
      files_.back()->append(as_bytes(index_start(kept++).append(line.substr(index_start(row).size()))));
  }
  rows_ = kept;
}

void Stack::commit(Sink::Receipt& receipt, std::span<const std::size_t> dropped) {
  guard([&] {
    if (rows_ == dropped.size()) return;
    drop_partial_row();
    files_.back()->append(as_bytes(pending_index_));
    if (!dropped.empty()) drop_rows(dropped);
    for (std::size_t i = 0; i < layouts_.size(); ++i) files_[i]->rewrite_start(as_bytes(preamble(i, rows_)));
    const TransformUpdate update(transform_, [this](const std::string&) { return rules_; });
    for (const TransformUpdate::File& transform : update.files()) {
      // The index stays last.
      const auto file =
          files_.insert(files_.end() - 1, std::make_unique<AtomicFile>(transform.output.path, rules_));
      (*file)->append(as_bytes(transform.text));
    }
    std::vector<AtomicFile*> group(files_.size());
    std::ranges::transform(files_, group.begin(), [](const auto& file) { return file.get(); });
    AtomicFile::commit_together(group, true);
    update.finish();
    receipt.replaced = std::ranges::count(files_, AtomicFile::Fate::replaced, &AtomicFile::fate);
    for (std::size_t i = 0; i < layouts_.size(); ++i)
      receipt.written.push_back({{.tag = i}, Format::npy, paths_[i], start_of(i, rows_)});
  });
}

}  // namespace warpline
