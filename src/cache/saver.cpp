#include "cache/saver.h"

#include <algorithm>

#include "base/options.h"
#include "cache/code_layout.h"
#include "cache/saved_feedback.h"
#include "runtime/class_loader.h"
#include "runtime/feedback.h"
#include "runtime/module.h"

namespace ijen::cache {
namespace {

// What a method costs a run that has no code for it, as measured: warming up and compiling, then each branch and call.
constexpr int64_t kNanosecondsToWarm = 3000, kNanosecondsForByte = 50, kNanosecondsForStep = 3;
// The optimizer's time grows with the bytecode, from about this much.
constexpr int64_t kLeastCompiledBytes = 30;
constexpr uint32_t kMostDroppedClasses = 6000, kMostLoaders = 50'000;

using Fate = CodeTable::Fate;

}  // namespace

void Saver::consider(Method& method, FeedbackVector& vector) {
  auto size = static_cast<int64_t>(method.code().bytes().size());
  auto propose = [&](int bci, bool has_warmed_up) {
    const MethodRecord* record = image_.find_method(method, bci);
    bool had_code = record != nullptr && record->code != MethodRecord::kNoCode;
    if (had_code ? code_.fate_of(*record) <= Fate::Used : !has_warmed_up || (record != nullptr && record->is_refused))
      return;
    if (compiled_.contains({method.holder->number, method.index, bci})) return;
    int64_t gain = kNanosecondsToWarm;
    if (has_warmed_up)
      gain += kNanosecondsForByte * size + kNanosecondsForStep * static_cast<int64_t>(counted_steps(vector));
    candidates_.push_back({&method, bci, gain});
  };
  propose(kEntryBci, vector.baseline != nullptr);
  for (const OptimizedCode* loop = vector.osr_list.acquire(); loop != nullptr; loop = loop->next_osr.acquire())
    propose(loop->osr_bci, true);
}

int64_t Saver::nanoseconds_to_gain() {
  census_ = classes_.take_census();
  candidates_.clear();
  next_candidate_ = 0;
  for (Class* type : code_.is_abandoned() ? std::span<Class*>() : std::span(census_.by_number)) {
    for (Method& method : type != nullptr ? type->methods : std::span<Method>()) {
      if (FeedbackVector* vector = method.feedback.acquire()) consider(method, *vector);
    }
  }
  // What an agent has redefined holds for this run alone.
  if (std::ranges::any_of(census_.in_order, &Class::is_redefined)) return kNothingToSave;
  int64_t gain = blocks_.nanoseconds_to_gain();
  for (const Candidate& candidate : candidates_) gain += candidate.gain;
  std::ranges::sort(candidates_, std::greater(), [](const Candidate& candidate) {
    return candidate.gain / (kLeastCompiledBytes + std::ssize(candidate.method->code().bytes()));
  });
  return gain;
}

void Saver::compile(Thread& thread, int64_t deadline) {
  while (monotonic_nanoseconds() < deadline && !code_.is_abandoned()) {
    size_t next = next_candidate_++;
    if (next >= candidates_.size()) return;
    auto [method, bci, gain] = candidates_[next];
    std::optional<PortableCode> code = compile_portable(thread, {census_.by_number, census_.is_core}, *method, bci);
    MutexLock lock(mutex_);
    compiled_[{method->holder->number, method->index, bci}] = std::move(code);
  }
}

void Saver::release() { census_ = {}; }

bool Saver::is_worn_out() const {
  const ImageFooter& footer = image_.footer();
  return footer.dropped_classes > std::max<size_t>(kMostDroppedClasses, classes_.defined_count()) ||
         footer.loader_count > kMostLoaders;
}

// In the order of their places.
std::vector<Saver::Piece> Saver::pieces_of(uint16_t number, const ClassRecord& record) {
  const Class* type = census_.by_number[number];
  if (record.type == 0 || (type == nullptr && !is_own_image_)) return {};
  std::map<Place, Piece> pieces;
  auto piece_at = [&](uint16_t index, int32_t bci) -> Piece& {
    Place place{number, index, bci};
    return pieces.try_emplace(place, Piece{place, {.index = index, .bci = bci}}).first->second;
  };

  for (const MethodRecord& earlier : image_.methods_of(number)) {
    Fate fate = earlier.code != MethodRecord::kNoCode ? code_.fate_of(earlier) : Fate::Wrong;
    Piece& piece = piece_at(earlier.index, earlier.bci);
    piece.record.age = fate == Fate::Used || fate == Fate::Surprised ? 0 : std::min<int>(earlier.age + 1, kOldestAge);
    piece.record.is_refused = earlier.is_refused && piece.record.age < kOldestAge;
    if (fate != Fate::Wrong && piece.record.age < kOldestAge)
      piece.code = portable_code_of(image_.code()[earlier.code]);
    Bytes feedback = image_.bytes(earlier.feedback);
    piece.feedback.assign(feedback.begin(), feedback.end());
  }
  if (type != nullptr) {
    for (auto next = compiled_.lower_bound({number, 0, kEntryBci}); next != compiled_.end(); ++next) {
      auto [holder, index, bci] = next->first;
      if (holder != number) break;
      Piece& piece = piece_at(index, bci);
      piece.code = next->second;
      piece.record.age = 0;
      piece.record.is_refused = !piece.code;
    }
    for (const Method& method : type->methods) {
      FeedbackVector* vector = method.feedback.acquire();
      if (vector == nullptr) continue;
      // A vector that lacks the earlier counts would lose them.
      std::vector<uint8_t>& feedback = piece_at(method.index, kEntryBci).feedback;
      if (feedback.empty() || vector->is_recalled) feedback = encode_feedback(*vector, census_);
    }
  }
  std::vector<Piece> list;
  list.reserve(pieces.size());
  for (auto& placed : pieces) list.push_back(std::move(placed.second));
  return list;
}

void Saver::write_methods(std::vector<ClassRecord>& records, ImageOutput& out, ImageFooter& footer) {
  std::vector<Piece> pieces;
  for (size_t number = 1; number < records.size(); ++number) {
    records[number].first_method = pieces.size();
    std::ranges::move(pieces_of(number, records[number]), std::back_inserter(pieces));
    records[number].method_count = pieces.size() - records[number].first_method;
  }

  std::vector<Piece*> with_code;
  for (Piece& piece : pieces) {
    piece.record.feedback = out.append(piece.feedback);
    piece.record.code = MethodRecord::kNoCode;
    auto is_recorded = [&](ClassNeed need) { return need.number < records.size() && records[need.number].type != 0; };
    if (piece.code && std::ranges::all_of(piece.code->needs, is_recorded)) with_code.push_back(&piece);
  }
  // Numbers follow the order of loading, more or less, and so does the use of code.
  std::ranges::stable_sort(with_code, {}, [](const Piece* piece) { return piece->record.age; });
  std::vector<const PortableCode*> code;
  code.reserve(with_code.size());
  for (const Piece* piece : with_code) code.push_back(&*piece->code);
  code.resize(write_code(code, out, footer));
  for (size_t i = 0; i < code.size(); ++i) {
    with_code[i]->record.code = i;
    for (ClassNeed need : code[i]->needs) records[need.number].is_known_to_code = true;
  }

  std::vector<MethodRecord> methods;
  methods.reserve(pieces.size());
  for (const Piece& piece : pieces) methods.push_back(piece.record);
  footer.methods = out.append_all<MethodRecord>(methods);
}

void Saver::name_program(ImageFooter& footer) const {
  auto is_main = [](const Class* type) {
    return type->declared_method("main", "([Ljava/lang/String;)V") != nullptr && !type->loader->is_boot();
  };
  auto found = std::ranges::find_if(census_.in_order, is_main);
  std::ranges::fill(footer.program, 0);
  if (found != census_.in_order.end()) (*found)->java_name().copy(footer.program, sizeof footer.program);
}

bool Saver::write(const File& file, ImageFooter footer, const BootHeap& boot_heap) {
  ImageOutput out(file);
  auto has_run_saved_code = [&](const Method& method) {
    const MethodRecord* record = image_.find_method(method, kEntryBci);
    return record != nullptr && record->code != MethodRecord::kNoCode && code_.fate_of(*record) != Fate::Unused;
  };
  std::vector<ClassRecord> records = classes_.next_records(census_, footer);
  blocks_.write(census_, has_run_saved_code, is_own_image_, out, footer);
  write_methods(records, out, footer);

  for (size_t number = 1; number < image_.classes().size(); ++number) {
    ClassRecord& record = records[number];
    const ClassRecord& earlier = image_.classes()[number];
    if (!is_own_image_ && record.age != 0) record.age = kOldestAge;
    // A class that is out of use keeps its number, since the shapes of its subtypes include that.
    if (record.age == kOldestAge && !record.is_known_to_code) record.method_count = 0;
    if (record.age == kOldestAge && record.type == 0) record = {};
    auto is_in_use = [](const ClassRecord& some) { return some.type != 0 && some.age < kOldestAge; };
    if (is_own_image_ && is_in_use(earlier) && !is_in_use(record)) ++footer.dropped_classes;
  }
  footer.classes = out.append_all<ClassRecord>(records);
  footer.classes_by_name = out.append_all<uint16_t>(make_index<ClassRecord>(records, &ClassRecord::name_key));
  footer.literals = out.append_all(lasting_literals());
  boot_heap.write(out, footer);
  name_program(footer);
  return out.finish(footer);
}

}  // namespace ijen::cache
