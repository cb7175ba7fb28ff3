#include <gtest/gtest.h>

#include <map>
#include <random>

#include "classfile/class_writer.h"
#include "classfile/flow.h"
#include "classfile/null_message.h"
#include "classfile/parsed.h"
#include "classfile/stack_effect.h"
#include "classfile/subroutines.h"
#include "classfile/verifier.h"
#include "runtime/class_loader.h"

namespace ijen {
namespace {

using enum Bytecode;

// Answers from java.base, and remembers what it was asked to load.
class LibraryOracle final : public TypeOracle {
 public:
  explicit LibraryOracle(const ClassFile& file) : file_(file) {}

  Type current() override { return const_cast<ClassFile*>(&file_); }
  std::string_view current_name() override { return file_.name(); }
  Result<Type> load(std::string_view name) override {
    loaded.emplace_back(name);
    Type type = find(name);
    if (type == nullptr) return Thrown{};
    return type;
  }
  Type super_of(Type type) override {
    const ClassFile& file = file_of(type);
    if (file.super_class == 0) return nullptr;
    Type super = find(file.class_name(file.super_class));
    return super != nullptr ? super : find("java/lang/Object");
  }
  const ClassFile& file_of(Type type) override { return *static_cast<ClassFile*>(type); }
  bool in_current_package(Type type) override { return package_of(file_of(type).name()) == package_of(file_.name()); }

  std::vector<std::string> loaded;

 private:
  static Type find(std::string_view name) {
    static std::map<std::string, Parsed, std::less<>> classes;
    auto found = classes.find(name);
    if (found == classes.end()) found = classes.emplace(name, library_bytes(name)).first;
    return const_cast<ClassFile*>(found->second.file);
  }

  const ClassFile& file_;
};

bool verifies(const ClassFile& file) {
  LibraryOracle oracle(file);
  ClassError error;
  Result<bool> verdict = verify_class(oracle, error);
  EXPECT_TRUE(!verdict.ok() || verdict.value() || !error.message.empty());
  return verdict.ok() && verdict.value();
}

template <class Write>
std::vector<uint8_t> class_with(std::string_view descriptor, int max_locals, const Write& write) {
  ClassWriter writer(acc::kSuper, "T");
  CodeWriter code(writer, 5, max_locals);
  write(code);
  writer.add_method(acc::kStatic, "m", descriptor, code);
  return writer.finish(49);
}

std::string letters(const std::vector<Kind>& kinds) {
  std::string text;
  for (Kind kind : kinds) text += kind == Kind::Void ? '-' : descriptor_letter(kind);
  return text;
}

// The two analyses agree with each other, and every load finds the kind that it reads.
void expect_consistent_flow(const ClassFile& file, const MemberInfo& method) {
  std::vector<uint8_t> inlined = inline_subroutines(file, file.code(method));
  Code code = inlined.empty() ? file.code(method) : Code(inlined.data());
  std::vector<FlowPoint> flow = analyze_flow(file, code);
  SlotKinds kinds(file, code);
  for (int bci = 0; bci < std::ssize(flow); ++bci) {
    if (!flow[bci].reachable) continue;
    std::vector<Kind> slots = kinds.at(bci);
    ASSERT_EQ(std::ssize(slots), code.max_locals() + flow[bci].stack_depth);
    Instruction instruction(code.bytes(), bci);
    ASSERT_TRUE(!is_load(instruction.bytecode()) || slots[instruction.local()] == local_kind(instruction.bytecode()));
    ASSERT_TRUE(instruction.bytecode() != getfield ||
                null_pointer_message(file, method, code, bci).starts_with("Cannot read field"));
  }
}

constexpr std::string_view kSamples[] = {"java/util/Optional", "java/util/StringJoiner", "java/io/PushbackReader",
                                         "java/util/concurrent/TimeUnit", "java/lang/constant/ClassDesc"};

TEST(ClassParser, FindsMembersHintsAndSites) {
  Parsed parsed(library_bytes("java/lang/String"), {.privileged = true});
  const ClassFile& file = *parsed.file;
  EXPECT_EQ(file.name(), "java/lang/String");
  EXPECT_EQ(file.class_name(file.interfaces()[0]), "java/io/Serializable");
  EXPECT_EQ(file.fields()[0].hash, member_hash("value", "[B"));
  EXPECT_EQ(file.fields()[0].hints, hint::kStable);
  EXPECT_GT(file.dynamic_site_count, 0);
  EXPECT_GT(file.line_number(parsed.code(), 0), 0);
  EXPECT_EQ(file.tag(0), Tag::Unused);
  EXPECT_EQ(file.tag(file.pool_size), Tag::Unused);
  EXPECT_EQ(Parsed(library_bytes("java/lang/String")).file->fields()[0].hints, 0);
}

TEST(ClassParser, BlockWorksAtAnyAddress) {
  std::vector<uint8_t> copy = Parsed(library_bytes("java/util/Optional")).block;
  EXPECT_TRUE(verifies(*reinterpret_cast<const ClassFile*>(copy.data())));
}

TEST(ClassParser, RefusesEveryTruncation) {
  std::vector<uint8_t> whole = library_bytes("java/util/StringJoiner");
  for (auto end = whole.begin(); end != whole.end(); ++end) {
    for (bool check_format : {false, true}) {
      ASSERT_EQ(Parsed(std::vector(whole.begin(), end), {.check_format = check_format}).error.message,
                "Truncated class file");
    }
  }
}

TEST(Verifier, WhateverMutantItAcceptsCanBeAnalyzed) {
  std::mt19937 random(1);
  int refused = 0;
  int unverified = 0;
  int accepted = 0;
  for (int round = 0; round < 4000; ++round) {
    std::vector<uint8_t> bytes = library_bytes(kSamples[round % std::size(kSamples)]);
    if (round % 3 == 0) bytes[7] = 50;  // Brings in type inference.
    for (int edits = 1 + static_cast<int>(random() % 2); edits > 0; --edits) {
      uint8_t& byte = bytes[bytes.size() - 1 - random() % (round % 2 == 0 ? bytes.size() : bytes.size() / 2)];
      byte = random() % 2 == 0 ? random() : byte + random() % 5 - 2;
    }
    Parsed trusted(bytes, {.check_format = false, .privileged = true});
    Parsed parsed(bytes);
    if (parsed.file == nullptr) {
      ASSERT_FALSE(parsed.error.message.empty());
      ++refused;
    } else if (!verifies(*parsed.file)) {
      ++unverified;
    } else {
      ASSERT_NE(trusted.file, nullptr);
      ++accepted;
      for (const MemberInfo& method : parsed.file->methods()) {
        if (method.code != 0) expect_consistent_flow(*parsed.file, method);
      }
    }
  }
  EXPECT_GT(std::min({refused, unverified, accepted}), 200);
}

TEST(Verifier, LoadsOnlyToCompareDifferentNames) {
  auto loads_for = [](std::string_view descriptor) {
    Parsed parsed(class_with(descriptor, 1, [](CodeWriter& code) {
      code.emit(aload_0);
      code.emit(areturn);
    }));
    LibraryOracle oracle(*parsed.file);
    ClassError error;
    EXPECT_TRUE(verify_class(oracle, error).value());
    return oracle.loaded;
  };
  using Names = std::vector<std::string>;
  EXPECT_EQ(loads_for("(LA;)LA;"), Names());
  EXPECT_EQ(loads_for("([[LA;)[Ljava/lang/Object;"), Names());
  EXPECT_EQ(loads_for("(LA;)Ljava/util/List;"), Names({"java/util/List"}));
  EXPECT_EQ(loads_for("(Ljava/lang/Long;)Ljava/lang/Number;"), Names({"java/lang/Number", "java/lang/Long"}));
}

TEST(Verifier, RefusesADynamicSiteWithNonzeroBytes) {
  std::vector<uint8_t> bytes = library_bytes("java/util/function/Consumer");
  EXPECT_TRUE(verifies(*Parsed(bytes).file));
  auto opcode = std::find(bytes.begin() + 4, bytes.end(), static_cast<uint8_t>(invokedynamic));  // Past the magic.
  opcode[4] = 1;
  Parsed parsed(bytes);
  EXPECT_FALSE(verifies(*parsed.file));
}

TEST(Flow, MarksLoopsHandlersAndDeadCode) {
  Parsed parsed(class_with("(I)V", 1, [](CodeWriter& code) {
    code.emit(iload_0);   // 0
    code.emit(ifne, -1);  // 1
    code.emit(return_);   // 4
    code.emit(athrow);    // 5
    code.emit(nop);       // 6
    code.emit(return_);   // 7
    code.add_handler({0, 1, 5, 0});
    code.add_handler({6, 7, 7, 0});
  }));
  std::vector<FlowPoint> flow = analyze_flow(*parsed.file, parsed.code());
  EXPECT_TRUE(flow[0].loop_head && flow[0].jump_target);
  EXPECT_EQ(flow[1].stack_depth, 1);
  EXPECT_FALSE(flow[2].reachable || flow[4].jump_target);
  EXPECT_TRUE(flow[5].handler && flow[5].stack_depth == 1 && !flow[5].loop_head);
  EXPECT_FALSE(flow[6].reachable || flow[7].reachable || flow[7].handler);
}

TEST(SlotKinds, ALocalLivesUntilItsLastLoadOrThroughItsHandler) {
  Parsed parsed(class_with("(JLjava/lang/Error;F)J", 4, [](CodeWriter& code) {
    for (Bytecode operation : {fload_3, lload_0, dup2_x1, pop2, pop, lreturn, aload_2, athrow}) code.emit(operation);
    code.add_handler({2, 4, 6, 0});
  }));
  ASSERT_TRUE(verifies(*parsed.file));
  SlotKinds kinds(*parsed.file, parsed.code());
  EXPECT_EQ(letters(kinds.at(0)), "J-LF");
  EXPECT_EQ(letters(kinds.at(1)), "J-L-F");
  EXPECT_EQ(letters(kinds.at(3)), "--L-J-FJ-");
  EXPECT_EQ(letters(kinds.at(4)), "----J-F");
  EXPECT_EQ(letters(kinds.at(6)), "--L-L");
}

TEST(SlotKinds, CopesWithThousandsOfHandlersInAFullMethod) {
  constexpr int kLocals = 200, kHandlers = 5000;
  Parsed parsed(class_with("()V", kLocals, [](CodeWriter& code) {
    for (int local = 0; local < kLocals; ++local) {
      code.emit(aconst_null);
      code.store(Kind::Reference, local);
    }
    const auto start = static_cast<uint16_t>(code.bci());
    for (int i = 0; i < 8 * kHandlers; ++i) code.emit(nop);
    code.emit(return_);
    for (int i = 0; i < kHandlers; ++i) {
      auto from = static_cast<uint16_t>(start + 8 * i);
      code.add_handler({from, static_cast<uint16_t>(from + 8), static_cast<uint16_t>(code.bci()), 0});
      code.load(Kind::Reference, i * kLocals / kHandlers);
      code.emit(athrow);
    }
  }));
  ASSERT_TRUE(verifies(*parsed.file));
  SlotKinds kinds(*parsed.file, parsed.code());
  EXPECT_EQ(letters(kinds.at(3 * kLocals + 4 * kHandlers)),
            std::string(kLocals / 2, '-') + std::string(kLocals / 2, 'L'));
}

std::vector<uint8_t> calls_of_long_subroutine(int calls) {
  return class_with("()V", 1, [&](CodeWriter& code) {
    for (int i = calls; i > 0; --i) code.emit(jsr, 3 * i + 1);
    code.emit(return_);
    code.emit(astore_0);
    for (int i = 0; i < 20000; ++i) code.emit(nop);
    code.emit(ret, 0);
  });
}

TEST(Subroutines, AreCopiedForEachCallUpToTheLimitOfAMethod) {
  Parsed fits(calls_of_long_subroutine(3));
  ASSERT_TRUE(verifies(*fits.file));
  std::vector<uint8_t> body = inline_subroutines(*fits.file, fits.code());
  EXPECT_GT(body.size(), 60000U);
  EXPECT_FALSE(has_subroutines(Code(body.data())));
  EXPECT_TRUE(inline_subroutines(*fits.file, Code(body.data())).empty());

  Parsed too_large(calls_of_long_subroutine(4));
  EXPECT_TRUE(expand_subroutines(*too_large.file, too_large.code()).error.starts_with("Method is larger than 65535"));
  EXPECT_FALSE(verifies(*too_large.file));
}

}  // namespace
}  // namespace ijen
