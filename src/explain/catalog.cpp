#include "explain/catalog.h"

#include "base/text.h"
#include "explain/words.h"
#include "heap/lifetime.h"
#include "runtime/class_loader.h"
#include "runtime/known.h"
#include "runtime/method.h"
#include "runtime/module.h"

namespace ijen::explain {
namespace {

using Role = MethodRecord::Role;

constexpr size_t kMostMethods = 150'000, kMostTexts = 200'000;
constexpr size_t kMostUnloadedRows = 200'000;
constexpr std::string_view kOthers = "[others]";

bool is_from_jdk(const Class& type) {
  return type.loader->is_privileged() || type.is_magic_accessor || type.module().location.starts_with("jrt:");
}

Role role_of(const Method& method, std::string_view name) {
  const Class& holder = *method.holder;
  if ((name == "<init>" || name == "fillInStackTrace") && core.throwable != nullptr &&
      holder.is_subtype_of(*core.throwable)) {
    return Role::MakesThrowable;
  }
  bool finds_member = &holder == core.class_class && name.starts_with("get") &&
                      method.descriptor().find("Ljava/lang/reflect/") != std::string_view::npos;
  bool reflects =
      finds_member || holder.name.starts_with("java/lang/reflect/") || holder.name.starts_with("jdk/internal/reflect/");
  return reflects ? Role::Reflects : Role::Plain;
}

std::string source_path(const Class& type) {
  Bytes attribute = type.file != nullptr ? type.file->attribute("SourceFile") : Bytes();
  if (attribute.size() != 2) return "";
  std::string_view name = type.file->utf8(read_u16(attribute.data())), package = type.package_name();
  return plain_utf8(concat(package, package.empty() ? "" : "/", name.substr(name.rfind('/') + 1)));
}

}  // namespace

std::string MethodRecord::short_name() const { return concat(simple_name(holder), holder.empty() ? "" : ".", name); }

Catalog::Catalog() : classes_{{.holder = kOthers}} { records_.push_back({.name = kOthers}); }

const Catalog::ClassRecord& Catalog::record_of(const Class& type) {
  if (classes_.size() >= kMostMethods) return classes_.front();
  uint32_t& index = class_indexes_[low_address(&type)];
  if (index != 0) return classes_[index];
  index = classes_.size();
  ClassRecord& record = classes_.emplace_back(ClassRecord{keep(type_text(type.name))});
  if (std::string path = source_path(type); !path.empty()) {
    std::string module(type.module().name);
    record.file =
        &files_.try_emplace(concat(module, ':', path), SourceFile{path, module, is_from_jdk(type)}).first->second;
  }
  return record;
}

MethodId Catalog::add(const Method& method) {
  const ClassRecord& holder = record_of(*method.holder);
  std::string_view name = method.name();
  records_.push_back({.holder = holder.holder,
                      .name = name,
                      .descriptor = method.descriptor(),
                      .live = &method,
                      .file = holder.file,
                      .role = role_of(method, name),
                      .is_jdk = is_from_jdk(*method.holder),
                      .is_hidden = method.has_hint(hint::kHidden)});
  return records_.size() - 1;
}

void Catalog::detach(MethodRecord& record) {
  record.name = keep(record.name);
  record.descriptor = keep(record.descriptor);
  record.live = nullptr;
}

MethodId Catalog::id_of(const Method& method) {
  MethodId& id = declared_[low_address(&method)];
  if (id != 0 || records_.size() >= kMostMethods) return id;
  if (method.kind < MethodKind::InvokeBasic && method.made_name == nullptr) return id = add(method);
  // One that the VM made need not live as long as its holder, so it is known only by name.
  auto [entry, is_new] = named_.try_emplace(keep(method.qualified_name()));
  if (is_new) detach(records_[entry->second = add(method)]);
  return entry->second;
}

MethodId Catalog::label(std::string_view text) {
  auto [entry, is_new] = named_.try_emplace(text, records_.size());
  if (is_new) records_.push_back({.name = text});
  return entry->second;
}

std::string_view Catalog::keep(std::string_view text) {
  if (auto known = texts_.find(text); known != texts_.end()) return *known;
  return texts_.size() < kMostTexts ? *texts_.insert(text_storage_.emplace_back(text)).first : kOthers;
}

Ownership Catalog::ownership(MethodId id) {
  MethodRecord& record = records_[id];
  if (record.is_jdk || record.is_hidden) return Ownership::Jdk;
  if (record.file == nullptr) return Ownership::Program;
  sources.seek_in_folders(*record.file);
  return record.file->is_in_folder ? Ownership::Own : Ownership::Program;
}

const Listing* Catalog::listing(MethodId id) {
  MethodRecord& record = records_[id];
  if (record.listing == nullptr && record.live != nullptr) record.listing = std::make_unique<Listing>(*record.live);
  return record.listing.get();
}

int Catalog::line_of(Place place) {
  const MethodRecord& record = records_[place.method];
  if (record.listing != nullptr) return record.listing->line_of(place.bci);
  if (record.live == nullptr || record.live->kind != MethodKind::Bytecode) return 0;
  return std::max(record.live->origin().file->line_number(record.live->code(), place.bci), 0);
}

std::string Catalog::location(Place place) {
  const MethodRecord& record = records_[place.method];
  int line = line_of(place);
  return record.file != nullptr && line != 0 ? concat(record.file->name(), ':', line) : record.short_name();
}

void Catalog::forget_unreached() {
  declared_.retain([&](uint32_t /*address*/, MethodId id) {
    MethodRecord& record = records_[id];
    if (!is_unreached(record.live->holder->lifetime)) return true;
    if (record.is_wanted && unloaded_rows_ < kMostUnloadedRows) unloaded_rows_ += listing(id)->rows.size();
    detach(record);
    return false;
  });
  class_indexes_.retain(
      [](uint32_t address, uint32_t /*index*/) { return !is_unreached(from_low_address<Class>(address)->lifetime); });
}

}  // namespace ijen::explain
