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

constexpr size_t kMostMethods = 150'000, kMostTexts = 100'000;
constexpr size_t kMostUnloadedRows = 200'000;
constexpr std::string_view kOthers = "[others]";

bool is_from_jdk(const Class& type) {
  return type.loader->is_privileged() || type.is_magic_accessor || type.module().location.starts_with("jrt:");
}

MethodRecord::Role role_of(const Method& method) {
  const Class& holder = *method.holder;
  std::string_view name = method.name();
  if ((name == "<init>" || name == "fillInStackTrace") && core.throwable != nullptr &&
      holder.is_subtype_of(*core.throwable)) {
    return MethodRecord::Role::MakesThrowable;
  }
  bool finds_member = &holder == core.class_class && name.starts_with("get") &&
                      method.descriptor().find("Ljava/lang/reflect/") != std::string_view::npos;
  bool reflects =
      finds_member || holder.name.starts_with("java/lang/reflect/") || holder.name.starts_with("jdk/internal/reflect/");
  return reflects ? MethodRecord::Role::Reflects : MethodRecord::Role::Plain;
}

std::string source_path(const Class& type) {
  Bytes attribute = type.file->attribute("SourceFile");
  if (attribute.size() != 2) return "";
  std::string_view name = type.file->utf8(read_u16(attribute.data())), package = type.package_name();
  std::string path = concat(package, package.empty() ? "" : "/", name.substr(name.rfind('/') + 1)), in_utf8;
  for (std::string_view rest = path; !rest.empty();) append_utf8(in_utf8, take_character(rest));
  return in_utf8;
}

}  // namespace

std::string MethodRecord::short_name() const {
  return holder.empty() ? name : concat(without_package(holder), '.', name);
}

Catalog::Catalog() { records_.push_back({.name = std::string(kOthers)}); }

MethodId Catalog::add(const Method& method, bool is_declared) {
  const Class& holder = *method.holder;
  MethodRecord& record = records_.emplace_back(
      MethodRecord{.holder = type_text(holder.is_hidden ? holder.name.substr(0, holder.name.rfind('+')) : holder.name),
                   .name = std::string(method.name()),
                   .descriptor = std::string(method.descriptor()),
                   .live = is_declared ? &method : nullptr,
                   .role = role_of(method),
                   .is_jdk = is_from_jdk(holder),
                   .is_hidden = method.has_hint(hint::kHidden)});
  if (std::string path = is_declared ? source_path(holder) : ""; !path.empty()) {
    std::string module(holder.module().name);
    record.file = &files_.try_emplace(concat(module, ':', path), SourceFile{path, module, record.is_jdk}).first->second;
  }
  return records_.size() - 1;
}

MethodId Catalog::id_of(const Method& method) {
  if (auto known = declared_.find(&method); known != declared_.end()) return known->second;
  if (records_.size() >= kMostMethods) return 0;
  if (method.kind < MethodKind::InvokeBasic && method.made_name == nullptr)
    return declared_[&method] = add(method, true);
  // One that the VM made need not live as long as its holder.
  auto [entry, is_new] = named_.try_emplace(method.qualified_name());
  if (is_new) entry->second = add(method, false);
  return entry->second;
}

MethodId Catalog::label(std::string_view text) {
  if (auto known = named_.find(text); known != named_.end()) return known->second;
  records_.push_back({.name = std::string(text)});
  return named_[std::string(text)] = records_.size() - 1;
}

std::string_view Catalog::keep(std::string_view text) {
  if (texts_.size() < kMostTexts) return *texts_.emplace(text).first;
  auto known = texts_.find(std::string(text));
  return known != texts_.end() ? *known : kOthers;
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
  std::erase_if(declared_, [&](const auto& entry) {
    if (!is_unreached(entry.first->holder->lifetime)) return false;
    MethodRecord& record = records_[entry.second];
    if (record.is_wanted && unloaded_rows_ < kMostUnloadedRows) unloaded_rows_ += listing(entry.second)->rows.size();
    record.live = nullptr;
    return true;
  });
}

}  // namespace ijen::explain
