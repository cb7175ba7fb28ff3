#pragma once

#include <compare>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "explain/address_table.h"
#include "explain/listing.h"
#include "explain/sources.h"

namespace ijen::explain {

// Zero stands for every method that came after the catalog was full.
using MethodId = uint32_t;

struct Place {
  MethodId method = 0;
  int bci = 0;

  auto operator<=>(const Place&) const = default;  // NOLINT(modernize-use-nullptr)
};

// Whose code a method is. Time and findings go to the highest that is near.
enum class Ownership : uint8_t { Jdk, Program, Own };

struct MethodRecord {
  enum class Role : uint8_t { Plain, MakesThrowable, Reflects };

  std::string_view holder;  // Empty for a label, such as "[runtime]".
  std::string_view name, descriptor;
  const Method* live = nullptr;  // Null once its class is unloaded.
  SourceFile* file = nullptr;
  Role role = Role::Plain;
  bool is_jdk = true;
  bool is_hidden = false;
  bool is_wanted = false;  // The report has something to say of its code.
  std::unique_ptr<Listing> listing;

  std::string short_name() const;  // "C.m"
};

// Numbers the methods that events mention, and keeps what the report needs of them after they are unloaded.
class Catalog {
 public:
  Catalog();

  MethodId id_of(const Method& method);
  MethodId label(std::string_view text);  // The text is a literal.
  std::string_view name_of(const Class& type) { return record_of(type).holder; }
  std::string_view keep(std::string_view text);  // Equal texts share one copy.

  size_t size() const { return records_.size(); }
  MethodRecord& operator[](MethodId id) { return records_[id]; }
  Ownership ownership(MethodId id);
  const Listing* listing(MethodId id);  // Null if it is gone.
  int line_of(Place place);             // Zero if it is unknown.
  std::string location(Place place);    // "C.java:12"

  void forget_unreached();

  Sources sources;

 private:
  struct ClassRecord {
    std::string_view holder;
    SourceFile* file = nullptr;
  };

  const ClassRecord& record_of(const Class& type);
  MethodId add(const Method& method);
  void detach(MethodRecord& record);

  std::deque<MethodRecord> records_;
  std::deque<ClassRecord> classes_;
  AddressTable declared_, class_indexes_;
  std::map<std::string_view, MethodId> named_;
  std::unordered_map<std::string, SourceFile> files_;
  std::unordered_set<std::string_view> texts_;
  std::deque<std::string> text_storage_;
  size_t unloaded_rows_ = 0;
};

}  // namespace ijen::explain
