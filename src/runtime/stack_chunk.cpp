#include "runtime/stack_chunk.h"

#include <algorithm>

#include "runtime/allocation.h"
#include "runtime/frame_roots.h"
#include "runtime/known.h"
#include "runtime/monitor.h"

// The long[] fills from its end, like the stack that it copies. From the newest word, a suspended continuation has:
// its waiter, unless it yielded; `nested` of each lock; the registers, if it keeps them; and its frames. A frame runs
// from its callee's StackFrame, called its link here, to its own. The Object[] fills from its start, in the opposite
// order, and holds no nulls.
namespace ijen {
namespace {

constexpr std::string_view kChunk = "jdk/internal/vm/StackChunk";
constinit KnownClass chunk_class{kChunk};
constinit KnownField tail_field{"jdk/internal/vm/Continuation", "tail"};
constinit KnownField words_field{kChunk, "words"};
constinit KnownField references_field{kChunk, "references"};
constinit KnownField word_count_field{kChunk, "sp"};  // The library takes zero to mean that it is empty.
constinit KnownField reference_count_field{kChunk, "size"};
constinit KnownField top_field{kChunk, "top"};

constexpr uint32_t kRegisterWords = sizeof(SavedRegisters) / 8;
// A thread that goes on mostly yields again from nearby, while one that has begun to return goes on returning.
constexpr uint32_t kFirstThawWords = 24, kLaterThawWords = 48;

// What lies above the frames. All zero while the continuation is mounted.
struct Top {
  uint32_t lock_count : 24;
  Suspension suspension;

  uint32_t waiter_words() const { return suspension != Suspension::Yield ? 1 : 0; }
  uint32_t register_words() const { return suspension == Suspension::EnterKeepingRegisters ? kRegisterWords : 0; }
  uint32_t words() const { return waiter_words() + lock_count + register_words(); }
};
static_assert(sizeof(Top) == 4);

// Stands in a link for the frame pointer, and in each chained slot.
struct Chain {
  int32_t next_root;  // Words from the link, doubled, plus one if the slot holds an address. Zero at the end.
  uint32_t frame_words;

  static Chain at(const uint64_t* word) { return std::bit_cast<Chain>(*word); }
  static void extend(uint64_t* word, int32_t root) { std::memcpy(word, &root, sizeof root); }
};

// Takes the references from below `top`, which it returns lowered.
const Ref* restore_frame(uint64_t* link, const Ref* top) {
  Chain chain = Chain::at(link);
  *link = reinterpret_cast<uintptr_t>(link + chain.frame_words);
  for (int32_t root = chain.next_root; root != 0;) {
    uint64_t* slot = link + (root >> 1);
    int shift = (root & 1) * 3;
    root = Chain::at(slot).next_root;
    *slot = uint64_t{(--top)->bits()} << shift;
  }
  return top;
}

// A frozen frame counts locks from the continuation's first, since it may next run above other locks than now.
void move_lock_depth(const Frame& frame, StackFrame* base, int64_t entries) {
  if (frame.kind() != FrameKind::Optimized) UnoptimizedFrame::of(base).lock_bytes += entries * sizeof(LockEntry);
}

// Where the oldest frame of a continuation has its StackFrame.
uint64_t* end_of_frames(const ContinuationEntry& entry) {
  return reinterpret_cast<uint64_t*>(reinterpret_cast<uintptr_t>(&entry) - sizeof(StackFrame));
}

uint32_t length_of(Ref array) { return array ? array.length() : 0; }

// An array that is far too large goes as well, or one deep call would cost a thread memory for good.
bool suits(Ref array, uint32_t needed) {
  constexpr uint32_t kHarmlessSpare = 512;
  return array && length_of(array) >= needed && length_of(array) / 4 <= needed + kHarmlessSpare;
}

}  // namespace

class Freezer {
 public:
  Freezer(Thread& thread, const ContinuationEntry& entry, Suspension suspension)
      : thread_(thread),
        entry_(entry),
        top_{static_cast<uint32_t>(lock_depth(thread) - entry.lock_depth), suspension} {}

  Result<bool> run(MonitorWaiter* waiter) {
    if (!chunk()) [[unlikely]] {
      Ref made = TRY(new_instance(thread_, *chunk_class.if_loaded()));
      tail_field.set(entry_.continuation().get(), made);
    }
    kept_words_ = word_count_field.get<uint32_t>(chunk());
    kept_references_ = reference_count_field.get<uint32_t>(chunk());
    frame_words_ = end_of_frames(entry_) - kept_words_ - reinterpret_cast<uint64_t*>(thread_.exit_frame);
    uint32_t word_count = kept_words_ + frame_words_ + top_.words();
    if (!suits(words_field.get(chunk()), word_count)) TRY(replace_words(word_count));

    // The references are counted as they are copied, so the first try may find no room for them.
    while (true) {
      if (!copy_frames()) return false;
      if (suits(references_field.get(chunk()), reference_count_)) break;
      TRY(replace_references());
    }
    Ref* added = references_field.get(chunk()).elements<Ref>() + kept_references_;
    std::reverse(added, added + (reference_count_ - kept_references_));
    record_stores(added, reference_count_ - kept_references_);
    if (waiter != nullptr)
      StackChunk::at(chunk()).words_end()[-int64_t{word_count}] = reinterpret_cast<uintptr_t>(waiter);
    word_count_field.set(chunk(), word_count);
    reference_count_field.set(chunk(), reference_count_);
    top_field.set(chunk(), top_);
    thread_.lock_top -= top_.lock_count;
    return true;
  }

 private:
  Ref chunk() const { return tail_field.get(entry_.continuation().get()); }

  [[gnu::noinline]] Result<void> replace_words(uint32_t needed) {
    Ref words = TRY(new_primitive_array(thread_, Kind::Long, static_cast<int32_t>(needed + kept_words_ / 2)));
    if (kept_words_ != 0) {
      std::copy_n(StackChunk::at(chunk()).words_end() - kept_words_, kept_words_,
                  words.elements<uint64_t>() + words.length() - kept_words_);
    }
    words_field.set(chunk(), words);
    return {};
  }

  [[gnu::noinline]] Result<void> replace_references() {
    forget_added_references();
    auto length = static_cast<int32_t>(align_up(reference_count_ + kept_references_ / 2, 2));
    Ref references = TRY(new_array(thread_, *core.object_array, length));
    if (kept_references_ != 0) {
      std::copy_n(references_field.get(chunk()).elements<Ref>(), kept_references_, references.elements<Ref>());
      record_stores(references.elements<Ref>(), kept_references_);
    }
    references_field.set(chunk(), references);
    return {};
  }

  void forget_added_references() const {
    Ref references = references_field.get(chunk());
    if (references)
      std::fill_n(references.elements<Ref>() + kept_references_, references.length() - kept_references_, Ref());
  }

  bool copy_frames() {
    auto* live = reinterpret_cast<uint64_t*>(thread_.exit_frame);
    uint64_t* copy = StackChunk::at(chunk()).words_end() - kept_words_ - frame_words_;
    uint32_t registers = top_.register_words();
    std::memcpy(copy - registers, live - registers, (registers + frame_words_) * sizeof(uint64_t));

    Ref array = references_field.get(chunk());
    Ref* references = array.elements<Ref>();
    uint32_t capacity = length_of(array), count = kept_references_;
    auto add = [&](Ref object) {
      if (count < capacity) references[count] = object;
      ++count;
    };
    uint64_t* nested = copy - registers - top_.lock_count;
    for (const LockEntry* lock = thread_.lock_top - top_.lock_count; lock != thread_.lock_top; ++lock) {
      *nested++ = lock->nested;
      add(lock->object);
    }

    for (uint64_t *link = live, *end = live + frame_words_; link != end;) {
      Frame frame = caller_of(reinterpret_cast<StackFrame*>(link));
      if (frame.marker == kEntryMarker) {
        forget_added_references();
        return false;
      }
      auto words = static_cast<uint32_t>(reinterpret_cast<uint64_t*>(frame.base) - link);
      uint64_t* last = copy;
      *last = std::bit_cast<uint64_t>(Chain{0, words});
      for_each_root(frame, [&](const uint64_t* slot, bool is_address) {
        Ref object(static_cast<uint32_t>(is_address ? *slot >> 3 : *slot));
        if (!object) return;
        add(object);
        auto offset = static_cast<int32_t>(slot - link);
        Chain::extend(last, offset * 2 + (is_address ? 1 : 0));
        last = copy + offset;
      });
      Chain::extend(last, 0);
      link += words;
      copy += words;
      if (entry_.lock_depth != 0) [[unlikely]] {
        move_lock_depth(frame, reinterpret_cast<StackFrame*>(copy), -int64_t{entry_.lock_depth});
      }
    }
    reference_count_ = count;
    return true;
  }

  Thread& thread_;
  const ContinuationEntry& entry_;
  Top top_;
  uint32_t kept_words_ = 0, kept_references_ = 0;  // Of the older frames, which were never thawed.
  uint32_t frame_words_ = 0, reference_count_ = 0;
};

Result<bool> freeze_frames(Thread& thread, const ContinuationEntry& entry, Suspension suspension,
                           MonitorWaiter* waiter) {
  return Freezer(thread, entry, suspension).run(waiter);
}

StackChunk::StackChunk(Ref continuation) : chunk_(tail_field.get(continuation)) {}

bool StackChunk::is_one(Ref object) { return class_of(object).name == kChunk; }

uint64_t* StackChunk::words_end() const {
  Ref words = words_field.get(chunk_);
  return words.elements<uint64_t>() + words.length();
}

size_t StackChunk::frozen_bytes() const {
  return chunk_ ? word_count_field.get<uint32_t>(chunk_) * sizeof(uint64_t) : 0;
}

Suspension StackChunk::suspension() const { return chunk_ ? top_field.get<Top>(chunk_).suspension : Suspension::Yield; }

MonitorWaiter* StackChunk::waiter() const {
  if (suspension() == Suspension::Yield) return nullptr;
  return reinterpret_cast<MonitorWaiter*>(*(words_end() - word_count_field.get<uint32_t>(chunk_)));
}

std::vector<LockEntry> StackChunk::locks() const {
  std::vector<LockEntry> entries;
  if (frozen_bytes() == 0) return entries;
  Top top = top_field.get<Top>(chunk_);
  const uint64_t* nested = words_end() - word_count_field.get<uint32_t>(chunk_) + top.waiter_words();
  const Ref* objects = references_field.get(chunk_).elements<Ref>() + reference_count_field.get<uint32_t>(chunk_);
  for (uint32_t i = 0; i < top.lock_count; ++i) entries.push_back({*--objects, static_cast<uint32_t>(nested[i])});
  return entries;
}

StackFrame* StackChunk::thaw_suspended(Thread& thread, const ContinuationEntry& entry) {
  Top top = top_field.get<Top>(chunk_);
  if (top.words() != 0) {
    auto word_count = word_count_field.get<uint32_t>(chunk_) - top.waiter_words();
    auto reference_count = reference_count_field.get<uint32_t>(chunk_);
    Ref* objects = references_field.get(chunk_).elements<Ref>();
    for (uint32_t i = 0; i < top.lock_count; ++i) {
      auto nested = static_cast<uint32_t>(*(words_end() - word_count--));
      push_lock(thread, {std::exchange(objects[--reference_count], Ref()), nested});
    }
    word_count_field.set(chunk_, word_count - top.register_words());
    reference_count_field.set(chunk_, reference_count);
    top_field.set(chunk_, Top{});
  }
  return thaw(entry, top.register_words(), kFirstThawWords);
}

StackFrame* StackChunk::thaw_older(const ContinuationEntry& entry) { return thaw(entry, 0, kLaterThawWords); }

StackFrame* StackChunk::thaw(const ContinuationEntry& entry, uint32_t register_words, uint32_t wanted_words) {
  auto word_count = word_count_field.get<uint32_t>(chunk_);
  const uint64_t* frozen = words_end() - word_count;
  uint64_t* first = end_of_frames(entry) - word_count;
  uint32_t words = 0;
  while (words < std::min(wanted_words, word_count)) words += Chain::at(frozen + words).frame_words;
  std::memcpy(first - register_words, frozen - register_words, (register_words + words) * sizeof(uint64_t));

  Ref* references = references_field.get(chunk_).elements<Ref>();
  Ref* old_top = references + reference_count_field.get<uint32_t>(chunk_);
  const Ref* top = old_top;
  for (uint64_t* link = first; link != first + words; link = reinterpret_cast<uint64_t*>(*link)) {
    top = restore_frame(link, top);
    if (entry.lock_depth != 0) [[unlikely]] {
      Frame frame = caller_of(reinterpret_cast<StackFrame*>(link));
      move_lock_depth(frame, frame.base, entry.lock_depth);
    }
  }
  *reinterpret_cast<StackFrame*>(first + words) = {entry.base(), continuation_code.after_frames};

  auto reference_count = static_cast<uint32_t>(top - references);
  std::fill(references + reference_count, old_top, Ref());
  reference_count_field.set(chunk_, reference_count);
  word_count_field.set(chunk_, word_count - words);
  return reinterpret_cast<StackFrame*>(first);
}

FrozenFrames::FrozenFrames(StackChunk chunk) {
  if (chunk.frozen_bytes() == 0) return;
  Top top = top_field.get<Top>(chunk.chunk_);
  words_left_ = word_count_field.get<uint32_t>(chunk.chunk_) - top.words();
  references_left_ = reference_count_field.get<uint32_t>(chunk.chunk_) - top.lock_count;
  register_words_ = top.register_words();
}

bool FrozenFrames::next(StackChunk chunk, Frame& frame) {
  if (words_left_ == 0) return false;
  uint64_t* link = chunk.words_end() - words_left_;
  uint32_t words = Chain::at(link).frame_words;
  frame = caller_of(reinterpret_cast<StackFrame*>(link));
  frame.base = reinterpret_cast<StackFrame*>(link + words);
  words_left_ -= words;
  return true;
}

Frame FrozenFrames::with_references(StackChunk chunk, const Frame& frame, std::vector<uint64_t>& copy) {
  uint32_t registers = std::exchange(register_words_, 0);
  copy.assign(reinterpret_cast<uint64_t*>(frame.callee) - registers, reinterpret_cast<uint64_t*>(frame.base));
  const Ref* references = references_field.get(chunk.chunk_).elements<Ref>();
  references_left_ = restore_frame(&copy[registers], references + references_left_) - references;
  return caller_of(reinterpret_cast<StackFrame*>(&copy[registers]));
}

}  // namespace ijen
