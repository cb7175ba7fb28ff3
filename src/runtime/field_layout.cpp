#include "runtime/field_layout.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/jdk_version.h"
#include "runtime/class_loader.h"

namespace ijen {
namespace {

// Those of one class are adjacent. The newest library declares the first few itself.
constexpr size_t kDeclaredByNewest = 3;
constexpr HiddenField kHiddenFields[] = {
    {"java/lang/Class", "signers", "[Ljava/lang/Object;"},
    {"java/lang/Class", "protectionDomain", "Ljava/lang/Object;"},
    {"java/lang/invoke/ResolvedMethodName", "vmholder", "Ljava/lang/Class;"},
    {"java/lang/invoke/ResolvedMethodName", "vmtarget", "I"},
    {"java/lang/ClassLoader", "vmLoader", "J"},
    {"java/lang/Module", "vmModule", "J"},
    {"java/lang/invoke/MemberName", "vmindex", "J"},
    {"jdk/internal/vm/StackChunk", "words", "[J"},
    {"jdk/internal/vm/StackChunk", "references", "[Ljava/lang/Object;"},
    {"jdk/internal/vm/StackChunk", "top", "I"},
};

constexpr std::pair<std::string_view, Strength> kReferenceClasses[] = {
    {"java/lang/ref/Reference", Strength::Strong},         {"java/lang/ref/SoftReference", Strength::Soft},
    {"java/lang/ref/WeakReference", Strength::Weak},       {"java/lang/ref/FinalReference", Strength::Final},
    {"java/lang/ref/PhantomReference", Strength::Phantom},
};

// Two cache lines, since processors fetch them in pairs.
constexpr uint32_t kContendedPadding = 128;
constexpr uint32_t kNearReferenceLimit = 4 * 64;

class Placer {
 public:
  Placer(uint32_t& end, uint32_t (&gaps)[3]) : end_(end), gaps_(gaps) {}

  template <class Predicate>
  void place_all(std::span<Field> fields, const Predicate& wanted) {
    for (int shift = 3; shift >= 0; --shift) {
      for (Field& field : fields) {
        if (size_shift(field.kind) == shift && wanted(field)) field.offset = place(shift);
      }
    }
  }

  void pad() {
    end_ += kContendedPadding;
    std::fill_n(gaps_, 3, 0);
  }

 private:
  uint32_t place(int shift) {
    for (int gap = shift; gap < 3; ++gap) {
      if (gaps_[gap] == 0) continue;
      uint32_t offset = std::exchange(gaps_[gap], 0);
      for (int rest = shift; rest < gap; ++rest) gaps_[rest] = offset + (1U << rest);
      return offset;
    }
    for (int gap = 0; gap < shift; ++gap) {
      if ((end_ >> gap & 1) != 0) gaps_[gap] = std::exchange(end_, end_ + (1U << gap));
    }
    return std::exchange(end_, end_ + (1U << shift));
  }

  uint32_t& end_;
  uint32_t* gaps_;
};

void make_fields(Class& type) {
  std::span<const MemberInfo> declared = type.file->fields();
  type.fields = type.arena().make_array<Field>(declared.size() + hidden_fields_of(type).size());
  for (size_t i = 0; i < type.fields.size(); ++i) {
    Field& field = type.fields[i];
    field.holder = &type;
    field.index = i;
    field.flags = i < declared.size() ? declared[i].flags : acc::kPrivate | acc::kSynthetic;
    field.hints = i < declared.size() ? declared[i].hints : 0;
    field.kind = kind_of(field.descriptor());
  }
}

// Returns whether the class is java.lang.ref.Reference itself.
bool choose_shape_kind(Class& type) {
  if (!type.loader->is_boot()) return false;
  if (type.name == "java/lang/Throwable" || type.name == "java/lang/ClassLoader" ||
      type.name == "jdk/internal/vm/StackChunk")
    type.has_hidden_lifetimes = true;
  if (type.name == "java/lang/Class") {
    type.shape_kind = ShapeKind::Mirror;
    type.instance_bytes = mirror_layout::kFieldsOffset;
  }
  for (auto [name, strength] : kReferenceClasses) {
    if (type.name != name) continue;
    type.shape_kind = ShapeKind::Reference;
    type.strength = strength;
    return strength == Strength::Strong;
  }
  return false;
}

void map_references(Class& type, bool has_referent) {
  std::vector<uint32_t> far;
  for (const Field& field : type.fields) {
    if (field.kind != Kind::Reference || field.is_static() || (has_referent && field.name() == "referent")) continue;
    if (field.offset < kNearReferenceLimit) {
      type.reference_bits |= uint64_t{1} << field.offset / 4;
    } else {
      far.push_back(field.offset);
    }
  }
  if (far.empty()) return;
  for (const uint32_t* inherited = type.far_references; inherited != nullptr && *inherited != 0; ++inherited) {
    far.push_back(*inherited);
  }
  std::sort(far.begin(), far.end());
  uint32_t* offsets = type.arena().make_array<uint32_t>(far.size() + 1).data();
  std::copy(far.begin(), far.end(), offsets);
  type.far_references = offsets;
}

}  // namespace

std::span<const HiddenField> hidden_fields_of(const Class& type) {
  if (!type.loader->is_boot()) return {};
  auto is_own = [&](const HiddenField& field) { return field.holder == type.name; };
  const HiddenField* first = std::find_if(kHiddenFields + (jdk_version.declares_vm_fields() ? kDeclaredByNewest : 0),
                                          std::end(kHiddenFields), is_own);
  return {first, std::find_if_not(first, std::end(kHiddenFields), is_own)};
}

void lay_out_instance_fields(Class& type) {
  make_fields(type);
  type.instance_bytes = kHeaderSize;
  if (const Class* super = type.super) {
    type.reference_bits = super->reference_bits;
    type.far_references = super->far_references;
    type.instance_bytes = super->instance_bytes;
    type.shape_kind = super->shape_kind;
    type.strength = super->strength;
    type.has_hidden_lifetimes = super->has_hidden_lifetimes;
    std::copy_n(super->layout_gaps, 3, type.layout_gaps);
  }
  bool has_referent = choose_shape_kind(type);

  bool class_is_contended = (type.file->hints & hint::kContended) != 0;
  auto is_contended = [&](const Field& field) {
    return !field.is_static() && (class_is_contended || (field.hints & hint::kContended) != 0);
  };
  Placer placer(type.instance_bytes, type.layout_gaps);
  placer.place_all(type.fields, [&](const Field& field) { return !field.is_static() && !is_contended(field); });
  if (std::any_of(type.fields.begin(), type.fields.end(), is_contended)) {
    placer.pad();
    placer.place_all(type.fields, is_contended);
    placer.pad();
  }
  map_references(type, has_referent);
}

StaticLayout lay_out_static_fields(Class& type, const Class& class_class) {
  StaticLayout layout{.mirror_bytes = align_up(class_class.instance_bytes, 8)};
  for (Field& field : type.fields) {
    if (!field.is_static() || field.kind != Kind::Reference) continue;
    field.offset = std::exchange(layout.mirror_bytes, layout.mirror_bytes + sizeof(Ref));
    ++layout.reference_count;
  }
  uint32_t gaps[3] = {};
  Placer(layout.mirror_bytes, gaps).place_all(type.fields, [](const Field& field) {
    return field.is_static() && field.kind != Kind::Reference;
  });
  layout.mirror_bytes = align_up(layout.mirror_bytes, 8);
  return layout;
}

}  // namespace ijen
