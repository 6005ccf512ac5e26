#include "engine/spanning/survey.h"

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/paths.h"
#include "data/memory/memory_sink.h"

namespace warpline {
namespace {

class SurveyWriter final : public Writer {
 public:
  explicit SurveyWriter(std::size_t count) : found(count) {}

  std::unique_ptr<Sink> open(const Sample& /*sample*/) override { return std::make_unique<MemorySink>(); }
  void finish(const Sample& sample, Ending ending) override {
    const auto* alignment = std::any_cast<AlignedPicture>(&ending.findings);
    found[sample.number] = alignment != nullptr ? Surveyed{*alignment} : Surveyed{.error = ending.error};
  }

  std::vector<Surveyed> found;
};

AlignOptions without_outputs(AlignOptions options) {
  options.warps = options.preview = options.fit.mask = false;
  return options;
}

}  // namespace

/// Leads each frame of one sequence to the first. All neighbours are compared at once, and so are a few
/// frames that lie far apart. Only a frame for which that gives no path is then compared with others, as the
/// start of a mosaic's second row must be.
class Survey::Walk {
 public:
  Walk(const Survey& survey, const OuterRun& outer, const FrameList& frames, std::span<const FrameId> chosen)
      : survey_(survey),
        outer_(outer),
        chosen_(chosen),
        pictures_(frames),
        references_(frames),
        found_(chosen.size()) {}

  std::vector<Surveyed> take() && {
    const std::size_t first = find_first();
    if (first == chosen_.size()) return std::move(found_);
    paths_.emplace(chosen_.size(), first, found_[first].alignment.value(), survey_.options_.fit.threshold);
    placed_ = {first};
    std::vector<Pair> planned = neighbours_after(first);
    const std::size_t neighbours = planned.size();
    std::ranges::copy(shortcuts_after(first), std::back_inserter(planned));
    const std::vector<Surveyed> results = compare(planned);
    for (std::size_t i = 0, shortcut = neighbours;
         i < neighbours && (results[i].alignment || results[i].error); ++i) {
      const std::size_t number = planned[i].picture;
      offer(planned[i], results[i]);
      for (; shortcut < planned.size() && planned[shortcut].picture == number; ++shortcut)
        offer(planned[shortcut], results[shortcut]);
      try_others(number, earlier_than(number));
    }
    join_the_rest();
    if (placed_.size() > 1)
      found_[first].alignment.value().result.match = found_[placed_[1]].alignment.value().result.match;
    return std::move(found_);
  }

 private:
  struct Pair {
    std::size_t picture;
    std::size_t reference;

    auto operator<=>(const Pair&) const = default;
  };

  std::vector<Pair> neighbours_after(std::size_t first) const {
    std::vector<Pair> pairs;
    for (std::size_t number = first + 1; number < chosen_.size(); ++number)
      pairs.push_back({number, number - 1});
    return pairs;
  }

  /// A slow drift gives every pair of neighbours the same small error, which would add up along the whole
  /// sequence. So every 8th frame is also compared with the one 8 before it, every 64th with the one 64
  /// before it, and so on.
  std::vector<Pair> shortcuts_after(std::size_t first) const {
    constexpr std::size_t kStride = 8;
    std::vector<Pair> pairs;
    for (std::size_t way = kStride; first + way < chosen_.size(); way += kStride) {
      for (std::size_t length = kStride; way % length == 0; length *= kStride)
        pairs.push_back({first + way, first + way - length});
    }
    return pairs;
  }

  Operand reference_for(std::size_t number) {
    const Input input = references_.input_for(chosen_[number]);
    const auto file =
        std::make_shared<OperandFile>(OperandPort{.name = "reference", .kind = InputKind::picture},
                                      input.path, survey_.inner_.options(), false, input.source());
    survey_.inner_.link().step->check_operand(file->name(), file->layout());
    return file->whole();
  }

  std::vector<Surveyed> compare(const std::vector<Pair>& pairs) {
    std::vector<Input> inputs(pairs.size());
    std::ranges::transform(pairs, inputs.begin(),
                           [&](Pair pair) { return pictures_.input_for(chosen_[pair.picture]); });
    return survey_.run(outer_, inputs, [&](std::size_t i) {
      return StepArguments{{{"reference", reference_for(pairs[i].reference)}}};
    });
  }

  std::size_t find_first() {
    for (std::size_t number = 0; number < chosen_.size(); ++number) {
      try {
        const Operand reference = reference_for(number);
        reference.read(heap());
        found_[number] = {survey_.identity_of(reference)};
        return number;
      } catch (const InputError&) {
        // As a picture it fails in words of its own, and not in those for a reference.
        const InputError error = current_input_error();
        found_[number] = {.error = compare({{number, number}}).front().error.value_or(error)};
      }
    }
    return chosen_.size();
  }

  /// Keeps the path through that pair, if it is the best so far. Of several failures the first is kept.
  void offer(Pair pair, const Surveyed& of_pair) {
    if (!paths_.value().has(pair.reference)) return;
    tried_.insert(pair);
    Surveyed& best = found_[pair.picture];
    const Surveyed whole =
        of_pair.alignment ? Surveyed{paths_->through(pair.reference, *of_pair.alignment)} : of_pair;
    if (whole.is_reliable() && !best.is_reliable()) placed_.push_back(pair.picture);
    const bool is_better =
        whole.is_reliable() &&
        (!best.is_reliable() || whole.alignment->result.fit.error < best.alignment->result.fit.error);
    if (is_better) paths_->add(pair.picture, pair.reference, of_pair.alignment.value());
    if (is_better || (!best.alignment && !best.error)) best = whole;
  }

  /// Returns the frames to try: the latest ones that have a path, then ever fewer, and the first.
  Indices earlier_than(std::size_t number) const {
    constexpr std::size_t kLatest = 12;
    // After so many frames in a row have failed with all of those, the rest are given less time.
    constexpr std::size_t kMostMisses = 4;
    const bool is_lost = number - placed_.back() > kMostMisses;
    Indices earlier;
    for (std::size_t back = 1; back < placed_.size() && (back == 1 || !is_lost);
         back = back < kLatest ? back + 1 : 2 * back)
      earlier.push_back(placed_[placed_.size() - back]);
    earlier.push_back(placed_.front());
    return earlier;
  }

  /// Compares a frame that has no path with those others. The first goes alone, since most often it is
  /// enough.
  void try_others(std::size_t number, const Indices& others) {
    for (const std::size_t most : {std::size_t{1}, others.size()}) {
      if (found_[number].is_reliable() || found_[number].error) return;
      std::vector<Pair> pairs;
      for (const std::size_t other : others) {
        if (pairs.size() < most && !tried_.contains({number, other})) pairs.push_back({number, other});
      }
      const std::vector<Surveyed> results = compare(pairs);
      for (std::size_t i = 0; i < pairs.size(); ++i) offer(pairs[i], results[i]);
    }
  }

  /// The few pictures of a mosaic may come in any order, so those that are left are tried against later ones
  /// too.
  void join_the_rest() {
    constexpr std::size_t kMostFrames = 40;
    for (std::size_t known = 0;
         chosen_.size() <= kMostFrames && std::exchange(known, placed_.size()) < placed_.size();) {
      for (std::size_t number = 0; number < chosen_.size(); ++number) try_others(number, placed_);
    }
  }

  const Survey& survey_;
  const OuterRun& outer_;
  std::span<const FrameId> chosen_;
  /// An animation gives each frame once, so pictures and references come from two readings of it.
  FrameOpener pictures_;
  FrameOpener references_;
  std::vector<Surveyed> found_;
  /// These frames have a path so far.
  Indices placed_;
  std::optional<SequencePaths> paths_;
  std::set<Pair> tried_;
};

std::unique_ptr<Survey> Survey::for_step(const StepOptions& step, const BatchOptions& options) {
  if (const auto* combine = std::get_if<CombineOptions>(&step); combine != nullptr && combine->aligns())
    return std::make_unique<Survey>(combine->align, options);
  const auto* align = std::get_if<AlignOptions>(&step);
  return align != nullptr && align->sequence ? std::make_unique<Survey>(*align, options) : nullptr;
}

Survey::Survey(const AlignOptions& options, const BatchOptions& batch)
    : options_(without_outputs(options)), inner_(options_, batch) {
  if (!options_.sequence && !inner_.link().operands.front().file())
    refuse("`reference` {} is a folder, and combine needs one picture", options_.reference);
}

std::vector<Surveyed> Survey::run(const OuterRun& outer, const std::vector<Input>& inputs,
                                  const std::function<StepArguments(std::size_t)>& arguments_for) const {
  SurveyWriter writer(inputs.size());
  inner_.run(outer, inputs, arguments_for, writer, false);
  return std::move(writer.found);
}

AlignedPicture Survey::identity_of(const Operand& reference) const {
  const Size size = pictures_of(reference.layout).size();
  const Matching match = options_.match == Matching::automatic ? Matching::features : options_.match;
  return {{{.verdict = math::Verdict::reliable, .matrix = translation(0, 0)},
           0,
           options_.fit.model.value_or(Model::translation),
           match,
           1},
          size,
          size,
          reference.resolution};
}

std::vector<Surveyed> Survey::align_to_reference(const OuterRun& outer, const FrameList& frames,
                                                 std::span<const FrameId> chosen) const {
  const auto reference = status_of(options_.reference);
  FrameOpener opener(frames);
  std::vector<Surveyed> found(chosen.size());
  std::vector<Input> inputs;
  Indices places;
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const auto own = chosen[i].number == 0 ? status_of(frames.input(chosen[i].input).path) : std::nullopt;
    if (own && reference && own->id == reference->id) {
      found[i] = {identity_of(inner_.link().operands.front().file()->whole())};
    } else {
      inputs.push_back(opener.input_for(chosen[i]));
      places.push_back(i);
    }
  }
  const std::vector<Surveyed> results = run(outer, inputs, nullptr);
  for (std::size_t i = 0; i < places.size(); ++i) found[places[i]] = results[i];
  return found;
}

std::vector<Surveyed> Survey::align(const OuterRun& outer, const FrameList& frames,
                                    std::span<const FrameId> chosen) const {
  // The channels and slices of one moment moved together, and need not look alike.
  const auto past_leader = [&](FrameId frame) {
    return frame.number - frames.facts_of(frame.input).groups.leader_of(frame.number);
  };
  const auto leads = [&](FrameId frame) { return past_leader(frame) == 0; };
  std::vector<FrameId> leaders;
  std::ranges::copy_if(chosen, std::back_inserter(leaders), leads);
  const std::vector<Surveyed> of_leaders = options_.sequence ? Walk(*this, outer, frames, leaders).take()
                                                             : align_to_reference(outer, frames, leaders);
  std::vector<Surveyed> found;
  for (std::size_t leader = 0; const FrameId frame : chosen)
    found.push_back(leads(frame) ? of_leaders[leader++] : found.at(found.size() - past_leader(frame)));
  return found;
}

decltype(RunPlan::arguments_for) Survey::align_sequences(const OuterRun& outer,
                                                         const std::vector<Input>& inputs) const {
  const auto frames =
      std::make_shared<const FrameList>(inputs, outer.plan.options, false, outer.plan.threads);
  const auto found = std::make_shared<std::vector<Surveyed>>(frames->all().size());
  const auto keep = [&](std::span<const FrameId> sequence) {
    const std::vector<Surveyed> results = align(outer, *frames, sequence);
    for (std::size_t i = 0; i < results.size(); ++i)
      (*found)[frames->start_of(sequence[i].input) + sequence[i].number] = results[i];
  };
  std::vector<FrameId> singles;
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    const auto own = std::span(frames->all()).subspan(frames->start_of(input), frames->facts_of(input).count);
    if (own.size() > 1) {
      keep(own);
    } else {
      singles.push_back(own.front());
    }
  }
  keep(singles);
  return [frames, found, &inputs](const Input& input, std::int64_t number) {
    const FrameId frame{static_cast<std::size_t>(&input - inputs.data()), number};
    const FrameFacts& facts = frames->facts_of(frame.input);
    if (number >= facts.count)
      throw facts.error.value_or(
          InputError(ErrorCode::unreadable, "it has gained pages since the run began; run again"));
    const Surveyed& own = (*found)[frames->start_of(frame.input) + number];
    if (!own.alignment)
      throw frames->blamed(frame, own.error.value_or(InputError(ErrorCode::unreliable,
                                                                "the run ended before it was aligned")));
    return StepArguments{.parameters = *own.alignment};
  };
}

}  // namespace warpline
