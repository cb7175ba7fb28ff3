// A concatenation becomes one straight method that adds up the length, allocates the bytes once and fills them from the
// end, using the steps of java.lang.StringConcatHelper. Its class is a hidden nestmate of that one, so it may call them
// with no exception to the access rules. It names no class of the caller's, so sites of one shape share it.
#include "runtime/concat_linker.h"

#include <algorithm>

#include "base/jdk_version.h"
#include "base/text.h"
#include "classfile/class_writer.h"
#include "runtime/class_loader.h"
#include "runtime/dynamic_site.h"
#include "runtime/known.h"
#include "runtime/loading_lock.h"

namespace ijen {
namespace {

using enum Bytecode;

constexpr std::string_view kFactory = "java/lang/invoke/StringConcatFactory";
constexpr std::string_view kHelper = "java/lang/StringConcatHelper";
constexpr std::string_view kClassName = "java/lang/String$$Concat";
constexpr std::string_view kString = "Ljava/lang/String;", kObject = "Ljava/lang/Object;";
constexpr char kArgumentMark = '\1', kConstantMark = '\2';
constexpr int kMaxSlots = 200;      // The factory's limit.
constexpr size_t kMaxParts = 1000;  // Keeps the method far below the format's limits.
// The helper keeps the length in the low half of a long, and the coder in the high half.
constexpr uint64_t kUtf16 = uint64_t{1} << 32;
constexpr uint8_t kByteArrayCode = 8;

// Either constant text or an argument.
struct Part {
  std::string_view text;
  std::string_view type;  // Erased to a primitive, String or Object.
  int slot = 0;

  bool is_constant() const { return type.empty(); }
  Kind kind() const { return kind_of(type); }
};

struct SharedMethod {
  std::string_view name;  // The shape.
  Method* method;
};

constinit KnownClass helper_class{kHelper};
constinit NameTable<SharedMethod> shared_methods;

std::string_view erase(std::string_view type) {
  if (kind_of(type) == Kind::Reference) return type == kString ? kString : kObject;
  return type == "B" || type == "S" ? "I" : type;
}

// Gives false if the recipe, the constants and the arguments do not match.
bool read_recipe(const ClassFile& file, DynamicSite& site, std::string_view recipe, std::vector<Part>& parts) {
  auto parameter = Parameters(site.descriptor()).begin();
  int slot = 0;
  for (size_t start = 0; start < recipe.size();) {
    size_t mark = std::min(recipe.find_first_of("\1\2", start), recipe.size());
    if (mark > start) parts.push_back({recipe.substr(start, mark - start)});
    start = mark + 1;
    if (mark == recipe.size()) break;
    if (recipe[mark] == kConstantMark) {
      PoolIndex constant = site.take_argument(Tag::String);
      if (constant == 0) return false;
      if (!file.class_name(constant).empty()) parts.push_back({file.class_name(constant)});
    } else {
      if (!(parameter != Parameters::end())) return false;
      parts.push_back({{}, erase(*parameter), slot});
      slot += slots_of(parts.back().kind());
      ++parameter;
    }
  }
  return !(parameter != Parameters::end()) && !site.has_more_arguments() && slot <= kMaxSlots &&
         parts.size() <= kMaxParts;
}

// In modified UTF-8 a char is one lead byte, and those of Latin-1 are below 0xC4.
uint64_t constant_length_and_coder(const std::vector<Part>& parts) {
  uint64_t total = 0;
  for (const Part& part : parts) {
    for (char c : part.text) {
      auto byte = static_cast<uint8_t>(c);
      total += (byte & 0xC0) != 0x80 ? 1 : 0;
      total |= byte >= 0xC4 ? kUtf16 : 0;
    }
  }
  return total;
}

class ConcatWriter {
 public:
  ConcatWriter(std::vector<Part> parts, std::string_view descriptor)
      : parts_(std::move(parts)), descriptor_(descriptor), position_(parameter_slots(descriptor)) {}

  std::vector<uint8_t> write() {
    for (Part& part : parts_) {
      if (!part.is_constant()) stringify(part);
    }
    measure();
    allocate();
    fill();
    class_.add_method(acc::kStatic, "concatenate", descriptor_, code_);
    return class_.finish();
  }

 private:
  void call_helper(std::string_view name, std::string_view descriptor) {
    code_.with_member(invokestatic, kHelper, name, descriptor);
  }

  // Leaves a string in the argument's slot, unless the helper can write its digits in place.
  void stringify(Part& part) {
    const Kind kind = part.kind();
    if (kind != Kind::Reference && kind != Kind::Float && kind != Kind::Double) return;
    code_.load(kind, part.slot);
    if (part.type == kString) {
      int not_null = code_.branch(ifnonnull);
      code_.push_string("null");
      code_.store(Kind::Reference, part.slot);
      code_.bind(not_null);
      return;
    }
    if (kind == Kind::Reference) {
      call_helper("stringOf", concat('(', kObject, ')', kString));
    } else {
      code_.with_member(invokestatic, "java/lang/String", "valueOf", concat('(', part.type, ')', kString));
    }
    code_.store(Kind::Reference, part.slot);
    part.type = kString;
  }

  void measure() {
    code_.emit(ldc2_w, class_.long_constant(constant_length_and_coder(parts_)));
    for (const Part& part : parts_) {
      if (part.is_constant()) continue;
      code_.load(part.kind(), part.slot);
      call_helper("mix", concat("(J", part.type, ")J"));
    }
    code_.store(Kind::Long, position_);
  }

  // The helper allocates through Unsafe, which is slow until it is optimized; we call it only for its overflow error.
  void allocate() {
    code_.load(Kind::Long, position_);
    code_.emit(l2i);
    code_.load(Kind::Long, position_);
    code_.emit(bipush, 32);
    for (Bytecode operation : {lushr, l2i, ishl, dup}) code_.emit(operation);
    int fits = code_.branch(ifge);
    code_.load(Kind::Long, position_);
    call_helper("newArray", "(J)[B");
    code_.emit(pop);
    code_.bind(fits);
    code_.emit(newarray, kByteArrayCode);
    code_.store(Kind::Reference, buffer_);
  }

  void fill() {
    code_.load(Kind::Reference, buffer_);
    code_.load(Kind::Long, position_);
    for (auto part = parts_.rbegin(); part != parts_.rend(); ++part) {
      code_.load(Kind::Reference, buffer_);
      std::string_view type = part->type;
      if (!part->is_constant()) {
        code_.load(part->kind(), part->slot);
      } else if (part->text.size() == 1) {
        code_.emit(bipush, part->text[0]);
        type = "C";
      } else {
        code_.push_string(part->text);
        type = kString;
      }
      if (!jdk_version.concatenates_with_prefixes()) {
        call_helper("prepend", concat("(J[B", type, ")J"));
        continue;
      }
      bool has_prefix = part + 1 != parts_.rend() && part[1].is_constant();
      code_.push_string(has_prefix ? (++part)->text : "");
      call_helper("prepend", concat("(J[B", type, kString, ")J"));
    }
    call_helper("newString", concat("([BJ)", kString));
    code_.return_value(Kind::Reference);
  }

  std::vector<Part> parts_;
  std::string_view descriptor_;
  const int position_, buffer_ = position_ + 2;  // Locals.
  ClassWriter class_{acc::kFinal | acc::kSuper | acc::kSynthetic, kClassName};
  CodeWriter code_{class_, 7, buffer_ + 1};
};

// The library has whole methods for one argument alone, which need no new class.
Method* library_method(Class& helper, const std::vector<Part>& parts) {
  if (parts.size() != 1 || parts[0].is_constant()) return nullptr;
  if (parts[0].kind() == Kind::Reference)
    return helper.declared_method("newStringOf", concat('(', kObject, ')', kString));
  return core.string->declared_method("valueOf", concat('(', parts[0].type, ')', kString));
}

Result<Method*> method_for(Thread& thread, std::vector<Part> parts) {
  Class& helper = *TRY(helper_class.initialized(thread));
  if (Method* method = library_method(helper, parts)) return method;

  std::string descriptor = "(";
  std::string shape;
  for (const Part& part : parts) {
    descriptor += part.type;
    shape += concat(part.type, '\0', part.text, '\0');  // Modified UTF-8 has no zero byte.
  }
  descriptor += concat(')', kString);
  if (SharedMethod* shared = shared_methods.find(shape)) return shared->method;

  ClassLoader& boot = ClassLoader::boot();
  std::vector<uint8_t> bytes = ConcatWriter(std::move(parts), descriptor).write();
  Class& type = *TRY(define_class(thread, boot,
                                  {.name = kClassName,
                                   .bytes = bytes,
                                   .source = "java.lang.String",
                                   .nest_host = &helper,
                                   .hidden = true,
                                   .trusted = true}));
  TRY(initialize_class(thread, type));
  Method* method = type.methods.data();
  MutexLock lock(loading_mutex);
  if (shared_methods.find(shape) == nullptr) {
    shared_methods.insert(boot.arena, *boot.arena.make<SharedMethod>(SharedMethod{boot.keep(shape), method}));
  }
  return method;
}

}  // namespace

Result<Method*> link_concatenation(Thread& thread, Class& caller, PoolIndex index) {
  const ClassFile& file = *caller.file;
  DynamicSite site(file, index);
  std::string recipe;
  if (site.is_linked_by(kFactory, "makeConcatWithConstants", "Ljava/lang/String;[Ljava/lang/Object;")) {
    PoolIndex constant = site.take_argument(Tag::String);
    if (constant == 0) return nullptr;
    recipe = file.class_name(constant);
  } else if (site.is_linked_by(kFactory, "makeConcat", "")) {
    for ([[maybe_unused]] std::string_view parameter : Parameters(site.descriptor())) recipe += kArgumentMark;
  } else {
    return nullptr;
  }
  std::vector<Part> parts;
  MethodType type;
  if (!read_recipe(file, site, recipe, parts) || !TRY(load_method_type(thread, caller, site.descriptor(), type))) {
    return nullptr;
  }
  if (type.result != core.string) return nullptr;
  return method_for(thread, std::move(parts));
}

}  // namespace ijen
