#include "classfile/excerpt.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "classfile/parsed.h"

namespace ijen {
namespace {

// Between them they have wide constants, bootstrap methods, annotations, handlers and nests.
constexpr std::string_view kClasses[] = {"java/lang/Object",
                                         "java/lang/String",
                                         "java/lang/Deprecated",
                                         "java/lang/Math",
                                         "java/util/stream/Collectors",
                                         "java/util/concurrent/ConcurrentHashMap",
                                         "java/lang/constant/ClassDesc",
                                         "java/lang/Character$UnicodeBlock",
                                         "jdk/internal/misc/Unsafe"};

// Whole blocks, and then an excerpt of each that holds a random part of it.
class ExcerptFile {
 public:
  explicit ExcerptFile(std::mt19937& random) {
    std::vector<Parsed> classes;
    for (std::string_view name : kClasses) {
      const Parsed& parsed = classes.emplace_back(library_bytes(name), ParseOptions{.privileged = true});
      wholes_.push_back(bytes_.size());
      bytes_.insert(bytes_.end(), parsed.block.begin(), parsed.block.end());
      bytes_.resize(align_up(bytes_.size(), alignof(ClassFile)));
    }
    ExcerptBuilder builder(bytes_.size());
    for (size_t i = 0; i < classes.size(); ++i) {
      uint32_t mask = random();
      auto is_chosen = [&](size_t index) { return (mask >> index % 32 & 1) != 0; };
      excerpts_.push_back(builder.add(*classes[i].file, wholes_[i], {is_chosen, is_chosen, random() % 2 == 0}));
      for (size_t m = 0; m < classes[i].file->methods().size(); ++m) has_run_.push_back(is_chosen(m));
    }
    bytes_.insert(bytes_.end(), builder.bytes().begin(), builder.bytes().end());
  }

  const ClassFile& whole(size_t i) const { return at(wholes_[i]); }
  const ClassFile& excerpt(size_t i) const { return at(excerpts_[i]); }
  const std::vector<bool>& has_run() const { return has_run_; }  // For all the methods, in order.

 private:
  const ClassFile& at(uint32_t position) const { return *reinterpret_cast<const ClassFile*>(&bytes_[position]); }

  std::vector<uint8_t> bytes_;
  std::vector<uint32_t> wholes_, excerpts_;
  std::vector<bool> has_run_;
};

using Answers = std::vector<std::vector<uint8_t>>;

// All that the runtime can ask of a block.
Answers answers_of(const ClassFile& file) {
  Answers answers;
  auto add = [&](auto items) {
    const auto* start = reinterpret_cast<const uint8_t*>(items.data());
    answers.emplace_back(start, start + items.size_bytes());
  };
  auto add_numbers = [&](std::initializer_list<int64_t> numbers) { add(std::span(numbers)); };
  auto add_attributes = [&](const uint8_t* table) {
    for (auto [name, body] : Attributes(table)) {
      if (file.utf8(name) == "Code") continue;
      add_numbers({name});
      add(body);
    }
  };
  auto add_member = [&](const MemberInfo& member) {
    add_numbers({member.hash, member.flags, member.hints, member.name, member.descriptor, member.code == 0});
    add_attributes(file.at(member.attributes));
    if (member.code == 0) return;
    Code code = file.code(member);
    add(Bytes(file.at(member.code), code.attributes()));
    add_attributes(file.whole_code(code).attributes());
    add_numbers({file.line_number(code, 0), file.line_number(code, static_cast<int>(code.bytes().size()) - 1)});
  };

  add_numbers({file.flags, file.hints, file.this_class, file.super_class, file.slot_count, file.dynamic_site_count});
  add(file.interfaces());
  for (PoolIndex index = 0; index < file.pool_size; ++index) {
    const uint8_t* tag = file.entry(index) - 1;
    add(file.tag(index) == Tag::Unused ? Bytes() : Bytes(tag, entry_size(tag)));
  }
  for (int i = 0; i < file.bootstrap_method_count(); ++i)
    add(Bytes(file.bootstrap_method(i), 4 + 2 * read_u16(file.bootstrap_method(i) + 2)));
  add_attributes(file.attributes());
  std::ranges::for_each(file.fields(), add_member);
  std::ranges::for_each(file.methods(), add_member);
  return answers;
}

TEST(Excerpt, AnswersAsItsWholeBlockDoes) {
  std::mt19937 random(1);
  for (int round = 0; round < 4; ++round) {
    ExcerptFile file(random);
    auto has_run = file.has_run().begin();
    for (size_t i = 0; i < std::size(kClasses); ++i) {
      const ClassFile& excerpt = file.excerpt(i);
      SCOPED_TRACE(kClasses[i]);
      EXPECT_EQ(&excerpt.whole(), &file.whole(i));
      EXPECT_TRUE(answers_of(excerpt) == answers_of(file.whole(i)));
      EXPECT_TRUE(original_bytes(excerpt) == library_bytes(kClasses[i]));
      EXPECT_LT(excerpt.block_size, file.whole(i).block_size);
      for (const MemberInfo& method : excerpt.methods()) {
        bool is_copied = *has_run++;
        EXPECT_TRUE(method.code == 0 || ExcerptBuilder::has_copy(excerpt, method) == is_copied);
      }
    }
  }
}

}  // namespace
}  // namespace ijen
