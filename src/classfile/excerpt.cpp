#include "classfile/excerpt.h"

#include <algorithm>
#include <cstring>

#include "base/hash.h"
#include "classfile/bytecodes.h"
#include "classfile/parser.h"

namespace ijen {
namespace {

using enum Bytecode;

// With its tag.
Bytes entry_bytes(const ClassFile& file, PoolIndex index) {
  const uint8_t* start = file.entry(index) - 1;
  return {start, entry_size(start)};
}

template <class Visit>
void for_each_instruction(Bytes code, const Visit& visit) {
  // A class that was never linked may have malformed code.
  for (int bci = 0, length = 0; bci < std::ssize(code) && (length = checked_length(code, bci)) != 0; bci += length)
    visit(Instruction(code, bci));
}

// Finds the texts that go with the parts in use.
class TextsInUse {
 public:
  TextsInUse(const ClassFile& file, const ClassUse& use) : file_(file), is_used_(file.pool_size) {
    for (PoolIndex index = 1; index < file.pool_size; ++index) {
      if (file.tag(index) == Tag::Class || use.is_resolved(index)) mark(index);
    }
    mark_attributes(file.attributes());
    for (const MemberInfo& field : file.fields()) mark_member(field, true);
    for (const MemberInfo& method : file.methods()) {
      mark_member(method, use.is_reflected);
      if (method.code != 0 && use.has_run(&method - file.methods().data())) mark_code(file.code(method));
    }
  }

  bool contains(PoolIndex index) const { return is_used_[index]; }

 private:
  void mark(PoolIndex index) {
    Tag tag = file_.tag(index);
    if (tag == Tag::Unused || is_used_[index]) return;
    is_used_[index] = true;
    if (tag < Tag::Class) return;
    const uint8_t* entry = file_.entry(index);
    if (tag == Tag::Dynamic || tag == Tag::InvokeDynamic) {
      if (file_.bootstrap_method_count() == 0) return;  // The VM has made the class, and presets the constant.
      const uint8_t* row = file_.bootstrap_method(read_u16(entry));
      mark(read_u16(row));
      for (size_t i = 0; i < read_u16(row + 2); ++i) mark(read_u16(row + 4 + 2 * i));
    } else {
      mark(read_u16(tag == Tag::MethodHandle ? entry + 1 : entry));
    }
    if (entry_size(entry - 1) == 5) mark(read_u16(entry + 2));
  }

  // Knowing each attribute's format would gain little over taking any two bytes for an index.
  void mark_attributes(const uint8_t* table) {
    for (Attribute attribute : Attributes(table)) {
      mark(attribute.name);
      std::string_view name = file_.utf8(attribute.name);
      if (name == "Code" || name == "BootstrapMethods") continue;
      size_t step = name.starts_with("Runtime") || name == "MethodParameters" ? 1 : 2;
      for (size_t at = 0; at + 2 <= attribute.body.size(); at += step) {
        PoolIndex index = read_u16(&attribute.body[at]);
        if (file_.tag(index) == Tag::Utf8 || file_.tag(index) == Tag::String) mark(index);
      }
    }
  }

  void mark_member(const MemberInfo& member, bool with_attributes) {
    mark(member.name);
    mark(member.descriptor);
    if (with_attributes) mark_attributes(file_.at(member.attributes));
  }

  // Compilers and stack maps read the descriptors of a method's instructions whether or not those run.
  void mark_code(Code code) {
    for_each_instruction(code.bytes(), [&](Instruction at) {
      if (in_range(at.raw_bytecode(), getstatic, invokedynamic)) mark(at.pool_index());
    });
  }

  const ClassFile& file_;
  std::vector<bool> is_used_;
};

void describe_code(const ClassFile& whole, ClassFile& excerpt) {
  excerpt.lacks_subroutines = excerpt.lacks_late_puts = true;
  auto is_own_final = [&](PoolIndex index) {
    if (whole.tag(index) != Tag::Fieldref) return false;
    std::string_view name = whole.member(index).name;
    return std::ranges::any_of(whole.fields(), [&](const MemberInfo& field) {
      return (field.flags & acc::kFinal) != 0 && whole.utf8(field.name) == name;
    });
  };
  for (const MemberInfo& method : whole.methods()) {
    if (method.code == 0) continue;
    std::string_view name = whole.utf8(method.name);
    for_each_instruction(whole.code(method).bytes(), [&](Instruction at) {
      Bytecode use = at.bytecode();
      if (use == jsr || use == jsr_w || use == ret) excerpt.lacks_subroutines = false;
      bool is_late = (use == putfield && name != "<init>") || (use == putstatic && name != "<clinit>");
      if (is_late && is_own_final(at.pool_index())) excerpt.lacks_late_puts = false;
    });
  }
}

}  // namespace

uint32_t ExcerptBuilder::append(Bytes bytes) {
  uint32_t start = position();
  out_.insert(out_.end(), bytes.begin(), bytes.end());
  return start;
}

uint32_t ExcerptBuilder::shared_text(Bytes entry) {
  auto text_at = [&](uint32_t known) { return Bytes(&out_[known - origin_], entry_size(&out_[known - origin_])); };
  auto slot_for = [&](Bytes text) -> uint32_t& {
    for (size_t index = hash_bytes(text.data(), text.size());; ++index) {
      uint32_t& slot = texts_[index & (texts_.size() - 1)];
      if (slot == 0 || std::ranges::equal(text_at(slot), text)) return slot;
    }
  };
  if (2 * text_count_ >= texts_.size()) {
    std::vector<uint32_t> old(std::max<size_t>(4 * texts_.size(), 16384));
    old.swap(texts_);
    for (uint32_t known : old) {
      if (known != 0) slot_for(text_at(known)) = known;
    }
  }
  uint32_t& slot = slot_for(entry);
  if (slot == 0) {
    slot = append(entry);
    ++text_count_;
  }
  return slot;
}

// All but a method's Code.
uint32_t ExcerptBuilder::copy_attributes(const ClassFile& whole, const uint8_t* table) {
  constexpr size_t kHeading = 6;
  uint32_t start = append({table, 2});
  int count = 0;
  for (Attribute attribute : Attributes(table)) {
    if (whole.utf8(attribute.name) == "Code") continue;
    append({attribute.body.data() - kHeading, attribute.body.size() + kHeading});
    ++count;
  }
  out_[start - origin_] = count >> 8;
  out_[start - origin_ + 1] = count;
  return start;
}

uint32_t ExcerptBuilder::add(const ClassFile& whole, uint32_t whole_position, const ClassUse& use) {
  out_.resize(align_up(out_.size(), alignof(ClassFile)));
  const uint32_t start = position();
  const uint32_t to_whole = whole_position - start;
  auto in_whole = [&](const uint8_t* address) { return to_whole + static_cast<uint32_t>(address - whole.at(0)); };

  std::vector<uint32_t> pool(whole.pool_size);
  std::vector<MemberInfo> members(whole.fields().data(), whole.methods().data() + whole.methods().size());
  std::vector<uint32_t> bootstraps(whole.bootstrap_count_);
  ClassFile header = whole;
  header.whole_ = to_whole;
  header.members_ = sizeof(ClassFile) + sizeof(uint32_t) * pool.size();
  header.bootstraps_ = header.members_ + sizeof(MemberInfo) * members.size();
  header.interfaces_ = header.bootstraps_ + sizeof(uint32_t) * bootstraps.size();
  out_.resize(out_.size() + header.interfaces_);
  append({whole.at(whole.interfaces_), whole.interfaces().size_bytes()});

  TextsInUse texts(whole, use);
  const uint8_t no_tag[1] = {};
  uint32_t no_entry = append(no_tag) + 1 - start;
  for (size_t index = 0; index < pool.size(); ++index) {
    Tag tag = whole.tag(index);
    pool[index] = tag == Tag::Unused      ? no_entry
                  : tag != Tag::Utf8      ? append(entry_bytes(whole, index)) + 1 - start
                  : texts.contains(index) ? shared_text(entry_bytes(whole, index)) + 1 - start
                                          : in_whole(whole.entry(index));
  }

  header.attributes_ = append({whole.attributes(), whole.entry(0) + whole.file_size}) - start;
  for (size_t i = 0; i < bootstraps.size(); ++i)
    bootstraps[i] = header.attributes_ + (whole.bootstrap_method(i) - whole.attributes());

  for (size_t i = 0; i < members.size(); ++i) {
    MemberInfo& member = members[i];
    const uint8_t* attributes = whole.at(member.attributes);
    bool is_read = i < whole.field_count_ || use.is_reflected;
    member.attributes = is_read ? copy_attributes(whole, attributes) - start : in_whole(attributes);
    if (member.code == 0) continue;
    const uint8_t* body = whole.at(member.code);
    member.code = in_whole(body);
    if (!use.has_run(i - whole.field_count_)) continue;
    uint32_t link = __builtin_bswap32(member.code);
    append({reinterpret_cast<const uint8_t*>(&link), sizeof link});
    member.code = append({body, Code(body).attributes()}) - start;
    out_.insert(out_.end(), 2, 0);
  }

  describe_code(whole, header);
  header.block_size = position() - start;
  auto fill = [&]<class T>(uint32_t offset, std::span<T> table) {
    std::ranges::copy(std::as_bytes(table), reinterpret_cast<std::byte*>(&out_[start - origin_ + offset]));
  };
  fill(0, std::span(&header, 1));
  fill(sizeof(ClassFile), std::span(pool));
  fill(header.members_, std::span(members));
  fill(header.bootstraps_, std::span(bootstraps));
  return start;
}

}  // namespace ijen
