#include "runtime/stack_chunk.h"

#include <algorithm>

#include "base/check.h"
#include "runtime/allocation.h"
#include "runtime/frame_roots.h"
#include "runtime/known.h"
#include "runtime/monitor.h"
#include "runtime/x64/prefetch.h"

// The long[] fills from its end, like the stack that it copies. From the newest word, a suspended continuation has:
// its waiter, unless it yielded; `nested` of each lock; the registers, if it keeps them; and its frames. A frame runs
// from its callee's StackFrame, called its link here, to its own. The Object[] fills from its start, in the opposite
// order, and holds no nulls.
namespace ijen {
namespace {

constexpr uint32_t kRegisterWords = sizeof(SavedRegisters) / 8;

// What lies above the frames. All zero while the continuation is mounted.
struct Top {
  uint32_t lock_count : 26;
  uint32_t appetite : 4;  // See ContinuationEntry.
  Suspension suspension : 2;

  uint32_t waiter_words() const { return suspension != Suspension::Yield ? 1 : 0; }
  uint32_t register_words() const { return suspension == Suspension::EnterKeepingRegisters ? kRegisterWords : 0; }
  uint32_t words() const { return waiter_words() + lock_count + register_words(); }
};

}  // namespace

// A jdk.internal.vm.StackChunk, with the fields that field_layout.cpp adds. The library reads only `parent`, and takes
// the chunk to be empty when `sp` equals `bottom`.
struct StackChunk::Fields {
  uint32_t header;
  Ref parent;
  uint32_t reference_count;  // size
  uint32_t word_count;       // sp
  uint32_t bottom;
  Ref words, references;
  Top top;

  uint64_t* words_end() const { return words.elements<uint64_t>() + words.length(); }
  Ref* references_end() const { return references.elements<Ref>() + reference_count; }
};

namespace {

using Fields = StackChunk::Fields;

Class* chunk_class = nullptr;
uint32_t tail_offset = 0;

Fields* fields_of(Ref continuation) { return continuation.get<Ref>(tail_offset).field<Fields>(0); }

// Stands in a link for the frame pointer, and in each chained slot.
struct Chain {
  int32_t next_root;  // Words from the link, doubled, plus one if the slot holds an address. Zero at the end.
  uint32_t frame_words;

  static Chain at(const uint64_t* word) { return std::bit_cast<Chain>(*word); }
};

// A few go one by one, since a load that spans recent stores, or lies in a masked one, waits until all stores have left
// the processor. That takes longer than the rest of a switch.
[[gnu::always_inline]] inline void copy_words(uint64_t* to, const uint64_t* from, size_t count) {
  constexpr size_t kFew = 32;
  if (count > kFew) {
    std::memcpy(to, from, count * sizeof(uint64_t));
    return;
  }
  for (size_t i = 0; i < count; ++i) {
    uint64_t word = from[i];
    asm("" : "+r"(word));
    to[i] = word;
  }
}

// Mends the copy at `link` of a frozen frame. Takes its references from below `top`, which it returns lowered.
[[gnu::always_inline]] inline Ref* restore_frame(uint64_t* link, const uint64_t* frozen, Ref* top) {
  Chain chain = Chain::at(frozen);
  *link = reinterpret_cast<uintptr_t>(link + chain.frame_words);
  for (int32_t root = chain.next_root; root != 0; root = Chain::at(frozen + (root >> 1)).next_root) {
    link[root >> 1] = uint64_t{(--top)->bits()} << (root & 1) * 3;
  }
  return top;
}

// A frozen frame counts locks from the continuation's first, since it may next run above other locks than now.
void move_lock_depth(const Frame& frame, uint64_t* base, int64_t entries) {
  if (frame.kind() == FrameKind::Optimized) return;
  UnoptimizedFrame::of(reinterpret_cast<StackFrame*>(base)).lock_bytes += entries * sizeof(LockEntry);
}

// Where the oldest frame of a continuation has its StackFrame.
uint64_t* end_of_frames(const ContinuationEntry& entry) {
  return reinterpret_cast<uint64_t*>(reinterpret_cast<uintptr_t>(&entry) - sizeof(StackFrame));
}

// An array that is far too large goes as well, or one deep call would cost a thread memory for good.
bool suits(Ref array, uint32_t needed) {
  constexpr uint32_t kHarmlessSpare = 512;
  return array && static_cast<uint32_t>(array.length()) - needed <= 3 * needed + kHarmlessSpare;
}

class Freezer {
 public:
  Freezer(Thread& thread, const ContinuationEntry& entry, Suspension suspension)
      : thread_(thread),
        entry_(entry),
        top_{static_cast<uint32_t>(lock_depth(thread) - entry.lock_depth), entry.appetite, suspension} {}

  [[gnu::always_inline]] Result<bool> run(MonitorWaiter* waiter) {
    if (!entry_.continuation()->get<Ref>(tail_offset)) [[unlikely]] {
      Ref made = TRY(new_instance(thread_, *chunk_class));
      entry_.continuation()->set(tail_offset, made);
    }
    Fields* chunk = fields();
    auto* live = reinterpret_cast<uint64_t*>(thread_.exit_frame);
    uint32_t word_count = end_of_frames(entry_) - live + top_.words();
    if (!suits(chunk->words, word_count)) [[unlikely]] {
      TRY(replace_words(thread_, entry_, word_count));
      chunk = fields();
    }

    // The references are counted as they are copied, so the first try may find no room for them.
    while (true) {
      if (!copy_frames(*chunk, chunk->words_end() - word_count + top_.waiter_words())) return false;
      if (suits(chunk->references, reference_count_)) [[likely]] {
        break;
      }
      TRY(replace_references(thread_, entry_, reference_count_));
      chunk = fields();
    }
    Ref* added = chunk->references_end();
    uint32_t added_count = reference_count_ - chunk->reference_count;
    std::reverse(added, added + added_count);
    record_stores(added, added_count);
    if (waiter != nullptr) *(chunk->words_end() - word_count) = reinterpret_cast<uintptr_t>(waiter);
    chunk->word_count = word_count;
    chunk->reference_count = reference_count_;
    chunk->top = top_;
    thread_.lock_top -= top_.lock_count;
    return true;
  }

 private:
  Fields* fields() const { return fields_of(entry_.continuation().get()); }

  // These two keep what belongs to the older frames, which were never thawed.
  [[gnu::noinline]] static Result<void> replace_words(Thread& thread, const ContinuationEntry& entry, uint32_t needed) {
    uint32_t kept = fields_of(entry.continuation().get())->word_count;
    Ref words = TRY(new_primitive_array(thread, Kind::Long, static_cast<int32_t>(needed + kept / 2)));
    Fields& chunk = *fields_of(entry.continuation().get());
    if (kept != 0) std::copy_n(chunk.words_end() - kept, kept, words.elements<uint64_t>() + words.length() - kept);
    Ref::at(&chunk).set(offsetof(Fields, words), words);
    return {};
  }

  [[gnu::noinline]] static Result<void> replace_references(Thread& thread, const ContinuationEntry& entry,
                                                           uint32_t needed) {
    uint32_t kept = fields_of(entry.continuation().get())->reference_count;
    forget_added_references(*fields_of(entry.continuation().get()));
    Ref references = TRY(new_array(thread, *core.object_array, static_cast<int32_t>(align_up(needed + kept / 2, 2))));
    Fields& chunk = *fields_of(entry.continuation().get());
    std::copy_n(chunk.references_end() - kept, kept, references.elements<Ref>());
    record_stores(references.elements<Ref>(), kept);
    Ref::at(&chunk).set(offsetof(Fields, references), references);
    return {};
  }

  static void forget_added_references(const Fields& chunk) {
    if (chunk.references) std::fill_n(chunk.references_end(), chunk.references.length() - chunk.reference_count, Ref());
  }

  [[gnu::always_inline]] bool copy_frames(const Fields& chunk, uint64_t* copy) {
    Ref* references = chunk.references.elements<Ref>();
    uint32_t capacity = chunk.references ? chunk.references.length() : 0, count = chunk.reference_count;
    auto add = [&](Ref object) {
      if (count < capacity) references[count] = object;
      ++count;
    };
    for (const LockEntry* lock = thread_.lock_top - top_.lock_count; lock != thread_.lock_top; ++lock) {
      *copy++ = lock->nested;
      add(lock->object);
    }
    auto* link = reinterpret_cast<uint64_t*>(thread_.exit_frame);
    uint64_t* end = end_of_frames(entry_) - chunk.word_count;
    copy_words(copy, link - top_.register_words(), end - link + top_.register_words());
    copy += top_.register_words();

    for (uint32_t lock_depth = entry_.lock_depth; link != end;) {
      Frame frame = caller_of(reinterpret_cast<StackFrame*>(link));
      if (frame.marker == kEntryMarker) [[unlikely]] {
        forget_added_references(chunk);
        return false;
      }
      auto words = static_cast<uint32_t>(reinterpret_cast<uint64_t*>(frame.base) - link);
      uint64_t* last = copy;
      for_each_root(
          frame, [&](const uint64_t* slot, bool is_address) __attribute__((always_inline)) {
            Ref object = is_address ? Ref(static_cast<uint32_t>(*slot >> 3)) : *reinterpret_cast<const Ref*>(slot);
            if (!object) return;
            add(object);
            auto offset = static_cast<int32_t>(slot - link);
            *last = std::bit_cast<uint64_t>(Chain{offset * 2 + (is_address ? 1 : 0), words});
            last = copy + offset;
          });
      *last = std::bit_cast<uint64_t>(Chain{0, words});
      link = reinterpret_cast<uint64_t*>(frame.base);
      copy += words;
      if (lock_depth != 0) [[unlikely]] {
        move_lock_depth(frame, copy, -int64_t{lock_depth});
      }
    }
    reference_count_ = count;
    return true;
  }

  Thread& thread_;
  const ContinuationEntry& entry_;
  Top top_;
  uint32_t reference_count_ = 0;
};

StackFrame* thaw_frames(Fields& chunk, const ContinuationEntry& entry, uint32_t appetite) {
  const uint64_t* frozen = chunk.words_end() - chunk.word_count;
  uint64_t* first = end_of_frames(entry) - chunk.word_count;
  uint32_t words = 0;
  for (uint32_t enough = std::min(chunk.word_count, 4U << appetite); words < enough;) {
    words += Chain::at(frozen + words).frame_words;
  }
  copy_words(first, frozen, words);
  Ref* top = chunk.references_end();
  for (uint32_t at = 0; at != words; at += Chain::at(frozen + at).frame_words) {
    top = restore_frame(first + at, frozen + at, top);
  }
  auto* end = reinterpret_cast<StackFrame*>(first + words);
  *end = {entry.base(), continuation_code.after_frames};
  if (entry.lock_depth != 0) [[unlikely]] {
    for (auto* link = reinterpret_cast<StackFrame*>(first); link != end; link = link->caller) {
      move_lock_depth(caller_of(link), reinterpret_cast<uint64_t*>(link->caller), entry.lock_depth);
    }
  }
  for (Ref *slot = top, *old_top = chunk.references_end(); slot != old_top; ++slot) {
    *slot = Ref();
    asm("");  // Keeps the compiler from turning the loop into a call.
  }
  chunk.reference_count = top - chunk.references.elements<Ref>();
  chunk.word_count -= words;
  return reinterpret_cast<StackFrame*>(first);
}

}  // namespace

void prepare_stack_chunks() {
  constexpr std::string_view kChunk = "jdk/internal/vm/StackChunk";
  chunk_class = KnownClass(kChunk).if_loaded();
  tail_offset = KnownField("jdk/internal/vm/Continuation", "tail").offset();
  constexpr std::pair<std::string_view, size_t> kOffsets[] = {{"size", offsetof(Fields, reference_count)},
                                                              {"sp", offsetof(Fields, word_count)},
                                                              {"words", offsetof(Fields, words)},
                                                              {"references", offsetof(Fields, references)},
                                                              {"top", offsetof(Fields, top)}};
  for (auto [name, offset] : kOffsets) IJEN_CHECK(KnownField(kChunk, name).offset() == offset);
  IJEN_CHECK(chunk_class->instance_bytes == sizeof(Fields));
}

Result<bool> freeze_frames(Thread& thread, const ContinuationEntry& entry, Suspension suspension,
                           MonitorWaiter* waiter) {
  return Freezer(thread, entry, suspension).run(waiter);
}

StackChunk::StackChunk(Ref continuation) : fields_(fields_of(continuation)) {}

bool StackChunk::is_one(Ref object) { return &class_of(object) == chunk_class; }

void StackChunk::prefetch() const {
  prefetch_for_writing(fields_);
  prefetch_for_writing(fields_->references_end() - 1);
  prefetch_for_writing(fields_->words.address());
  const uint64_t* newest = fields_->words_end() - fields_->word_count;
  prefetch_for_writing(newest);
  prefetch_for_writing(std::min<const uint64_t*>(newest + 8, fields_->words_end() - 1));
}

size_t StackChunk::frozen_bytes() const { return fields_ != nullptr ? fields_->word_count * sizeof(uint64_t) : 0; }

Suspension StackChunk::suspension() const { return fields_ != nullptr ? fields_->top.suspension : Suspension::Yield; }

MonitorWaiter* StackChunk::waiter() const {
  if (suspension() == Suspension::Yield) return nullptr;
  return reinterpret_cast<MonitorWaiter*>(*(fields_->words_end() - fields_->word_count));
}

std::vector<LockEntry> StackChunk::locks() const {
  std::vector<LockEntry> entries;
  if (frozen_bytes() == 0) return entries;
  const uint64_t* nested = fields_->words_end() - fields_->word_count + fields_->top.waiter_words();
  const Ref* objects = fields_->references_end();
  for (uint32_t i = 0; i < fields_->top.lock_count; ++i)
    entries.push_back({*--objects, static_cast<uint32_t>(nested[i])});
  return entries;
}

StackFrame* StackChunk::thaw_suspended(Thread& thread, ContinuationEntry& entry) {
  Fields& chunk = *fields_;
  Top top = std::exchange(chunk.top, {});
  if (top.words() != 0) {
    const uint64_t* word = chunk.words_end() - chunk.word_count + top.waiter_words();
    for (uint32_t i = 0; i < top.lock_count; ++i) {
      --chunk.reference_count;
      push_lock(thread, {std::exchange(*chunk.references_end(), Ref()), static_cast<uint32_t>(*word++)});
    }
    unstack_native_locks(thread);
    chunk.word_count -= top.words();
    copy_words(end_of_frames(entry) - chunk.word_count - top.register_words(), word, top.register_words());
  }
  entry.appetite = top.appetite != 0 ? top.appetite - 1 : 0;
  return thaw_frames(chunk, entry, top.appetite);
}

StackFrame* StackChunk::thaw_older(ContinuationEntry& entry) {
  constexpr uint32_t kGreatestAppetite = 9;
  entry.appetite = std::min(entry.appetite + 2, kGreatestAppetite);
  return thaw_frames(*fields_, entry, entry.appetite);
}

FrozenFrames::FrozenFrames(StackChunk chunk) {
  if (chunk.frozen_bytes() == 0) return;
  Top top = chunk.fields_->top;
  words_left_ = chunk.fields_->word_count - top.words();
  references_left_ = chunk.fields_->reference_count - top.lock_count;
  register_words_ = top.register_words();
}

bool FrozenFrames::next(StackChunk chunk, Frame& frame) {
  if (words_left_ == 0) return false;
  uint64_t* link = chunk.fields_->words_end() - words_left_;
  uint32_t words = Chain::at(link).frame_words;
  frame = caller_of(reinterpret_cast<StackFrame*>(link));
  frame.base = reinterpret_cast<StackFrame*>(link + words);
  words_left_ -= words;
  return true;
}

Frame FrozenFrames::with_references(StackChunk chunk, const Frame& frame, std::vector<uint64_t>& copy) {
  uint32_t registers = std::exchange(register_words_, 0);
  const auto* frozen = reinterpret_cast<const uint64_t*>(frame.callee);
  copy.assign(frozen - registers, frozen + Chain::at(frozen).frame_words);
  Ref* references = chunk.fields_->references.elements<Ref>();
  references_left_ = restore_frame(&copy[registers], frozen, references + references_left_) - references;
  return caller_of(reinterpret_cast<StackFrame*>(&copy[registers]));
}

}  // namespace ijen
