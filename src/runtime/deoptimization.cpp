// Replaces an optimized frame by the interpreter frames that it stands for.

#include <algorithm>
#include <cstdio>
#include <deque>
#include <vector>

#include "base/options.h"
#include "runtime/allocation.h"
#include "runtime/boxes.h"
#include "runtime/calls.h"
#include "runtime/class_loader.h"
#include "runtime/collection.h"
#include "runtime/exceptions.h"
#include "runtime/feedback.h"
#include "runtime/lasting.h"
#include "runtime/monitor.h"
#include "runtime/observer.h"
#include "runtime/optimized_code.h"
#include "runtime/resumption.h"
#include "runtime/safepoint.h"
#include "runtime/site_format.h"

namespace ijen {
namespace {

using site_format::ObjectForm;
using site_format::Reader;
using site_format::ValueTag;

void blame(OptimizedCode& code, Surprise surprise) {
  if (code.is_saved() && !startup_cache->has_failed_too_often(code, surprise)) return;
  if (code.retire()) ++FeedbackVector::of(*code.method).deoptimizations;
}

// Reads a stopped frame in one go and roots its references, since rebuilding objects may collect.
class Deoptimizer {
 public:
  Deoptimizer(Thread& thread, const Frame& frame) : thread_(thread), frame_(frame), site_(frame.site()) {}
  ~Deoptimizer() {
    while (!roots_.empty()) roots_.pop_back();
  }
  Deoptimizer(const Deoptimizer&) = delete;
  Deoptimizer& operator=(const Deoptimizer&) = delete;

  void run(Resume resume);

 private:
  struct Held {
    Value bits;
    const Root* root = nullptr;
  };
  struct HeldField {
    uint32_t offset;
    Kind kind;
    Held value;
  };
  struct HeldObject {
    Class* type;
    ObjectForm form;
    int32_t length;
    std::vector<HeldField> fields;
  };
  struct HeldFrame {
    const Scope* scope;
    std::vector<Held> slots;
    std::vector<Held> locks;  // Those that were really taken have no root.
  };

  Reader record(uint64_t offset) const { return Reader(site_.code->details.get() + offset); }
  Held hold(Ref object) { return {{}, &roots_.emplace_back(thread_, object)}; }
  static Value value_of(const Held& held) { return held.root != nullptr ? Value::of(held.root->get()) : held.bits; }

  void read_site();
  void learn_from_guard(Reader& details);
  Held read_value(Reader& reader, uint64_t code);
  void read_objects(Reader reader);
  void read_frames(uint64_t offset);
  Result<Ref> allocate(const HeldObject& object);
  Result<Ref> box_as_program_would(const Class& type, Value value);
  Result<void> box_result(Held& result);
  Result<void> rebuild_objects();
  void take_elided_locks();
  void abandon_frame();
  void plan_next_drill();

  Thread& thread_;
  const Frame& frame_;
  const Site& site_;
  std::deque<Root> roots_;  // The objects to rebuild come first, in their order.
  std::vector<HeldObject> objects_;
  std::vector<HeldFrame> frames_;  // The oldest first.
  bool is_drill_ = false;
};

void Deoptimizer::learn_from_guard(Reader& details) {
  uint64_t cause = details.next();
  is_drill_ = cause == site_format::kDrill;
  if (is_drill_) return;
  auto surprise = static_cast<Surprise>(cause);
  const Scope& scope = *site_.scope;
  if (surprise != Surprise::NotReady) FeedbackVector::of(*scope.method).record(surprise, std::max(scope.bci, 0));
  if (options.log_compilation) {
    std::fprintf(stderr, "[deoptimize] %s: surprise %d in %s @%d\n", site_.code->method->qualified_name().c_str(),
                 static_cast<int>(surprise), scope.method->qualified_name().c_str(), scope.bci);
  }
  if (observer != nullptr) observer->deoptimized(*site_.code, *scope.method, scope.bci, surprise);
  blame(*site_.code, surprise);
}

Deoptimizer::Held Deoptimizer::read_value(Reader& reader, uint64_t code) {
  uint64_t payload = code >> site_format::kTagBits;
  auto place = [&] { return *site_format::address_of_place(frame_, payload); };
  switch (static_cast<ValueTag>(code & ((1 << site_format::kTagBits) - 1))) {
    case ValueTag::Dead: return {};
    case ValueTag::Narrow: return {{static_cast<uint32_t>(place())}};
    case ValueTag::Wide: return {{place()}};
    case ValueTag::Reference: return hold(Ref(static_cast<uint32_t>(place())));
    case ValueTag::Small: return {{payload}};
    case ValueTag::Large:
      if (payload == 0) return {{reader.next()}};
      return {{static_cast<uint32_t>(*site_format::address_of_place(frame_, payload - 1) + reader.next())}};
    case ValueTag::Root: return hold(*from_low_address<Ref>(payload));
    case ValueTag::Object: return {{}, &roots_[payload]};
  }
  return {};
}

void Deoptimizer::read_objects(Reader reader) {
  objects_.resize(reader.next());
  for (size_t i = 0; i < objects_.size(); ++i) hold({});
  for (HeldObject& object : objects_) {
    object.type = from_low_address<Class>(reader.next());
    object.form = static_cast<ObjectForm>(reader.next());
    object.length = static_cast<int32_t>(reader.next());
    object.fields.resize(reader.next());
    for (HeldField& field : object.fields) {
      field.offset = reader.next();
      field.kind = static_cast<Kind>(reader.next());
      field.value = read_value(reader, reader.next());
    }
  }
}

void Deoptimizer::read_frames(uint64_t offset) {
  for (const Scope* scope = site_.scope; scope != nullptr; scope = scope->caller) {
    HeldFrame& frame = frames_.emplace_back(HeldFrame{scope});
    Reader reader = record(offset);
    offset = reader.next();
    for (size_t count = reader.next(); frame.slots.size() < count;) {
      uint64_t code = reader.next();
      bool dead = (code & ((1 << site_format::kTagBits) - 1)) == static_cast<uint64_t>(ValueTag::Dead);
      frame.slots.insert(frame.slots.end(), dead ? code >> site_format::kTagBits : 1, read_value(reader, code));
    }
    frame.locks.resize(reader.next());
    for (Held& lock : frame.locks) {
      lock = read_value(reader, reader.next());
      if (lock.bits.bits != 0) lock = hold(lock.bits.as<Ref>());  // A mirror is written as a number.
    }
  }
  std::reverse(frames_.begin(), frames_.end());
}

void Deoptimizer::read_site() {
  Reader details = record(site_.details_offset);
  if (site_.kind == SiteKind::Guard) {
    learn_from_guard(details);
  } else {
    details.next();
    details.next();
  }
  uint64_t frame = details.next();
  read_objects(record(details.next()));
  read_frames(frame);
}

Result<Ref> Deoptimizer::allocate(const HeldObject& object) {
  if (object.type->is_array()) return new_array(thread_, *object.type, object.length);
  if (object.form == ObjectForm::Plain) return new_instance(thread_, *object.type);
  // The program asked valueOf for this box, and may compare it with one from the cache.
  return box_as_program_would(*object.type, object.fields.front().value.bits);
}

Result<Ref> Deoptimizer::box_as_program_would(const Class& type, Value value) {
  Value slots[2] = {value};
  return TRY(call_with_slots(thread_, value_of_method(type), slots)).as<Ref>();
}

// The frame expects what the accessor would have given.
Result<void> Deoptimizer::box_result(Held& result) {
  if (site_.result >= Kind::Reference) return {};
  HeapOverdraft overdraft;
  result = hold(TRY(box_as_program_would(*initialized_box_class(site_.result), result.bits)));
  return {};
}

Result<void> Deoptimizer::rebuild_objects() {
  HeapOverdraft overdraft;
  for (size_t i = 0; i < objects_.size(); ++i) {
    std::vector<HeldField>& fields = objects_[i].fields;
    if (!fields.empty() && fields.back().offset == site_format::kIsNull) {
      bool is_null = fields.back().value.bits.bits != 0;
      roots_[i] = value_of(fields[fields.size() - 2].value).as<Ref>();
      bool exists = is_null || roots_[i];
      fields.resize(exists ? 0 : fields.size() - 2);
      if (exists) continue;
    }
    roots_[i] = TRY(allocate(objects_[i]));
  }
  for (size_t i = 0; i < objects_.size(); ++i) {
    if (objects_[i].form == ObjectForm::Box) continue;
    for (const HeldField& field : objects_[i].fields) {
      store_value(roots_[i].get(), field.offset, field.kind, value_of(field.value));
    }
  }
  return {};
}

// No other thread can hold an elided lock, so this never blocks.
void Deoptimizer::take_elided_locks() {
  size_t position = lock_depth(thread_) - site_.locks_held;
  for (const HeldFrame& frame : frames_) {
    for (const Held& lock : frame.locks) {
      if (lock.root != nullptr) {
        monitor_enter(thread_, *lock.root);
        std::rotate(thread_.lock_base + position, thread_.lock_top - 1, thread_.lock_top);
      }
      ++position;
    }
  }
}

// Without its objects the frame cannot go on, not even to a handler, so the error leaves it at once.
void Deoptimizer::abandon_frame() {
  release_locks(thread_, lock_depth(thread_) - site_.locks_held);
  Method* method = site_.code->method;
  FrameImage image{method, kEntryBci, std::vector<Value>(method->code().max_locals()), 0};
  continue_in_interpreter(thread_, frame_.base, {&image, 1}, Resume::Throw);
}

// The intervals vary, so that every guard has its turn. Now and then the caller's code is invalidated too, to be left
// when this frame returns.
void Deoptimizer::plan_next_drill() {
  constexpr uint32_t kLongestInterval = 997, kDrillsPerInvalidation = 512;
  static std::atomic<uint32_t> drills{0};
  uint32_t number = ++drills;
  *guards_until_drill() = static_cast<int32_t>(number * 389 % kLongestInterval);
  Frame caller = caller_of(frame_.base);
  if (number % kDrillsPerInvalidation != 0 || caller.kind() != FrameKind::Optimized) return;
  with_world_stopped(thread_, [&] { caller.site().code->invalidate(); });
}

void Deoptimizer::run(Resume resume) {
  read_site();
  Held result;
  if (resume == Resume::Throw) {
    result = hold(take_exception(thread_));
  } else if (resume == Resume::AfterCall && site_.result != Kind::Void) {
    result.bits = {SavedRegisters::of(frame_).general[0]};
    if (site_.result == Kind::Reference) result = hold(result.bits.as<Ref>());
  }
  if (is_drill_) plan_next_drill();
  if (resume == Resume::AfterCall && site_.kind == SiteKind::AfterUnboxedCall && !box_result(result).ok())
    return abandon_frame();
  if (!rebuild_objects().ok()) return abandon_frame();
  take_elided_locks();

  std::vector<FrameImage> images;
  for (const HeldFrame& frame : frames_) {
    FrameImage& image = images.emplace_back(
        FrameImage{frame.scope->method, frame.scope->bci, {}, static_cast<int>(frame.locks.size())});
    for (const Held& slot : frame.slots) image.slots.push_back(value_of(slot));
  }
  if (resume == Resume::Throw) thread_.exception = result.root->get();
  continue_in_interpreter(thread_, frame_.base, images, resume, value_of(result));
}

}  // namespace

int32_t* guards_until_drill() {
  static auto* counter = ClassLoader::boot().arena.make<int32_t>();
  return counter;
}

void deoptimize(Thread& thread) {
  Frame frame = caller_of(thread.exit_frame);
  Deoptimizer(thread, frame).run(frame.site().kind >= SiteKind::AfterCall ? Resume::AfterCall : Resume::Reexecute);
}

void deoptimize_to_throw(Thread& thread, const Frame& frame) {
  // The lower tiers record the handler's use, so that the next compilation includes it.
  OptimizedCode& code = *frame.site().code;
  const Scope& scope = *frame.site().scope;
  if (observer != nullptr) observer->deoptimized(code, *scope.method, scope.bci, Surprise::HandlerEntered);
  for (const Scope* level = &scope; level != nullptr; level = level->caller) FeedbackVector::of(*level->method);
  blame(code, Surprise::HandlerEntered);
  Deoptimizer(thread, frame).run(Resume::Throw);
}

}  // namespace ijen
