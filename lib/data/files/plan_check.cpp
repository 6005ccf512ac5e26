#include "data/files/plan_check.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "core/digest.h"
#include "core/error.h"
#include "core/paths.h"
#include "core/thread_pool.h"
#include "data/files/letter_case.h"

namespace warpline {
namespace {

/// A name in a folder, which is the same however a path spells its way there.
struct Place {
  std::size_t folder;
  std::string name;

  auto operator<=>(const Place&) const = default;
};

struct Write {
  Place place;
  /// This is null for a reserved file.
  const Input* input;
};

class PlanChecker {
 public:
  PlanChecker(NameTemplate name, int threads) : name_(std::move(name)), threads_(threads) {}

  void add_write(const std::string& path, const Input* input) { writes_.push_back({place_of(path), input}); }

  void check(const std::vector<Input>& inputs, const std::vector<Input>& also_read,
             std::string_view shared_suffix) {
    find_replaced_files();
    check_no_input_is_replaced(inputs);
    check_no_input_is_replaced(also_read);
    std::ranges::stable_sort(writes_, {}, &Write::place);
    const auto share = [&](const Write& first, const Write& second) {
      return first.place == second.place && first.input != nullptr &&
             first.place.name.ends_with(shared_suffix);
    };
    writes_.erase(std::unique(writes_.begin(), writes_.end(), share), writes_.end());
    if (const auto first = std::ranges::adjacent_find(writes_, {}, &Write::place); first != writes_.end()) {
      refuse_collision(first[0], first[1]);
    }
    check_no_names_differ_in_case_alone();
    check_no_file_is_a_folder();
    check_no_missing_input_appears(inputs);
    check_no_missing_input_appears(also_read);
  }

 private:
  struct Folder {
    std::string real_path;
    bool exists;
  };

  Place place_of(std::string_view path) {
    const auto [spelled, is_new] = by_spelling_.try_emplace(std::string(folder_of(path)));
    if (is_new) {
      const std::string real_path = as_folder(real_path_of(spelled->first));
      const auto [real, is_new_folder] = by_real_path_.try_emplace(real_path, folders_.size());
      if (is_new_folder) folders_.push_back({real_path, status_of(real_path).has_value()});
      spelled->second = real->second;
    }
    return {spelled->second, std::string(file_name_of(path))};
  }

  std::string path_of(const Write& write) const {
    return folders_[write.place.folder].real_path + write.place.name;
  }

  /// Needs `writes_` sorted.
  const Write* write_at(const Place& place) const {
    const auto found = std::ranges::lower_bound(writes_, place, {}, &Write::place);
    return found != writes_.end() && found->place == place ? &*found : nullptr;
  }

  /// Calls `look(i)` for each i below `count`, on several threads, since each call waits for the file system.
  template <typename Look>
  void look_at_all(std::size_t count, Look look) const {
    constexpr std::size_t kWorthAThread = 256;
    parallel_for(static_cast<std::int64_t>(count),
                 static_cast<int>(std::min<std::size_t>(count / kWorthAThread + 1, threads_)),
                 [&](std::int64_t first, std::int64_t end) {
                   for (std::int64_t i = first; i < end; ++i) look(i);
                 });
  }

  void find_replaced_files() {
    constexpr std::size_t kNone = SIZE_MAX;
    replaced_.assign(writes_.size(), {{}, kNone});
    look_at_all(writes_.size(), [&](std::size_t i) {
      const auto older =
          folders_[writes_[i].place.folder].exists ? status_of(path_of(writes_[i])) : std::nullopt;
      if (older && older->is_regular) replaced_[i] = {older->id, i};
    });
    std::erase_if(replaced_, [&](const auto& entry) { return entry.second == kNone; });
    std::ranges::sort(replaced_);
  }

  void check_no_input_is_replaced(const std::vector<Input>& inputs) const {
    look_at_all(replaced_.empty() ? 0 : inputs.size(), [&](std::size_t i) {
      const auto status = status_of(inputs[i].path);
      if (!status) return;
      const auto found = std::ranges::lower_bound(replaced_, std::pair(status->id, std::size_t{0}));
      if (found != replaced_.end() && found->first == status->id)
        refuse_overwrite(writes_[found->second], inputs[i]);
    });
  }

  /// A missing input has no identity to compare, yet an output could take its name before it is read.
  void check_no_missing_input_appears(const std::vector<Input>& inputs) {
    for (const Input& input : inputs) {
      const Write* write = input.error != 0 ? write_at(place_of(input.path)) : nullptr;
      if (write != nullptr) refuse_overwrite(*write, input);
    }
  }

  /// Only where some do is the disk asked whether it tells them apart.
  void check_no_names_differ_in_case_alone() const {
    std::vector<std::pair<std::uint64_t, std::size_t>> hashes(writes_.size());
    look_at_all(writes_.size(), [&](std::size_t i) {
      hashes[i] = {hash_of(case_folded(path_of(writes_[i]))), i};
    });
    std::ranges::sort(hashes);
    std::set<std::string> folders_asked;
    for (std::size_t i = 1; i < hashes.size(); ++i) {
      if (hashes[i - 1].first != hashes[i].first) continue;
      const std::string first = path_of(writes_[hashes[i - 1].second]);
      const std::string second = path_of(writes_[hashes[i].second]);
      const std::string common(folder_of({first.begin(), std::ranges::mismatch(first, second).in1}));
      if (folders_asked.insert(common).second && ignores_case(common)) {
        refuse(
            "{} and {} would be one file, since their disk ignores the case of letters; rename one of the "
            "inputs, or choose another `output`",
            first, second);
      }
    }
  }

  void check_no_file_is_a_folder() const {
    for (const Folder& folder : folders_) {
      for (std::string_view path = folder.real_path; path.size() > 1; path = folder_of(path)) {
        path.remove_suffix(1);
        const auto parent = by_real_path_.find(folder_of(path));
        if (parent != by_real_path_.end() &&
            write_at({parent->second, std::string(file_name_of(path))}) != nullptr) {
          refuse("{} would be both a file and a folder; change `name` or `format`, or rename one of them",
                 path);
        }
      }
    }
  }

  [[noreturn]] void refuse_overwrite(const Write& write, const Input& input) const {
    refuse("writing {} would overwrite the input {}; {}", path_of(write), input.path,
           write.input != nullptr
               ? message("choose another `output`, or in a folder other names with `name` '{}-new'",
                         name_.text())
               : "choose another file for the report");
  }

  [[noreturn]] void refuse_collision(const Write& first, const Write& second) const {
    const std::string path = path_of(first);
    if (first.input == nullptr || second.input == nullptr) {
      refuse("{} would be written twice; give `report`, `bench_json` and `trace` files of their own", path);
    }
    if (first.input == second.input) {
      refuse(
          "two outputs of {} would both be {}; put {{size}} in `name` and give each size once, or {{n}} for "
          "boxes",
          first.input->path, path);
    }
    const std::string mend =
        first.input->path == second.input->path ? "name each input once"
        : file_name_of(first.input->path) == file_name_of(second.input->path)
            ? "name their common parent folder as the input, or run them one at a time into different folders"
            : message("keep them apart with `name` '{}'", name_.with_whole_name());
    refuse("{} and {} would both be written to {}; {}", first.input->path, second.input->path, path, mend);
  }

  NameTemplate name_;
  int threads_;
  std::vector<Folder> folders_;
  std::unordered_map<std::string, std::size_t> by_spelling_;
  std::map<std::string, std::size_t, std::less<>> by_real_path_;
  std::vector<Write> writes_;
  /// The files that exist now under a planned name, each with its place in `writes_` before the sort.
  std::vector<std::pair<FileId, std::size_t>> replaced_;
};

}  // namespace

void check_plan(const std::vector<Input>& inputs, const OutputNamer& outputs_of, const NameTemplate& name,
                const std::vector<Input>& also_read, const std::vector<std::string>& reserved,
                std::string_view shared_suffix, int threads) {
  PlanChecker checker(name, threads);
  for (const std::string& path : reserved) checker.add_write(path, nullptr);
  for (const Input& input : inputs) {
    if (input.error != 0) continue;
    for (const std::string& path : outputs_of(input)) checker.add_write(path, &input);
  }
  checker.check(inputs, also_read, shared_suffix);
}

}  // namespace warpline
