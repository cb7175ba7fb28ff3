#include "cache/code_layout.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "heap/virtual_memory.h"
#include "runtime/x64/call_patching.h"

namespace ijen::cache {
namespace {

constexpr size_t kCodeAlignment = 32;
constexpr size_t kCodeRoom = address_map::kMetaspace - address_map::kSavedCode;
constexpr size_t kSiteRoom = address_map::kCardTable - address_map::kSavedSites;

// Memory as it will be at `origin`.
class Layout {
 public:
  explicit Layout(uint32_t origin) : origin_(origin) {}

  Bytes bytes() const { return bytes_; }

  template <class T>
  T* reserve(size_t count, size_t alignment = alignof(T)) {
    size_t start = align_up(bytes_.size(), alignment);
    bytes_.resize(start + count * sizeof(T));
    return from_low_address<T>(origin_ + start);
  }

  // Good until the next reserve.
  template <class T>
  std::remove_const_t<T>* edit(T* future) {
    return reinterpret_cast<std::remove_const_t<T>*>(bytes_.data() + (low_address(future) - origin_));
  }

  template <class T>
  LowSpan<T> add(std::span<const T> items, size_t alignment = alignof(T)) {
    T* future = reserve<T>(items.size(), alignment);
    std::copy(items.begin(), items.end(), edit(future));
    return {future, static_cast<uint32_t>(items.size())};
  }

 private:
  const uint32_t origin_;
  std::vector<uint8_t> bytes_;
};

// What installing reads comes first. The rest is needed only to stop in the code, and most code is never stopped in.
class CodeWriter {
 public:
  bool run(std::span<const PortableCode* const> pieces, ImageOutput& out, ImageFooter& footer) {
    SavedCode* table = sites_.reserve<SavedCode>(pieces.size());
    for (size_t i = 0; i < pieces.size(); ++i) {
      LowSpan<ClassNeed> needs = sites_.add<ClassNeed>(pieces[i]->needs);
      LowSpan<Assumption> assumptions = sites_.add<Assumption>(pieces[i]->assumptions);
      new (sites_.edit(table + i)) SavedCode{.needs = needs, .assumptions = assumptions};
    }
    for (size_t i = 0; i < pieces.size(); ++i) add(*pieces[i], table + i);
    for (size_t i = 0; i < pieces.size(); ++i) {
      LowSpan<Low<Method>> inlined = sites_.add<Low<Method>>(pieces[i]->inlined);
      LowSpan<uint32_t> references = sites_.add<uint32_t>(pieces[i]->code_references);
      sites_.edit(table + i)->inlined = inlined;
      sites_.edit(table + i)->code_references = references;
    }
    if (code_.bytes().size() > kCodeRoom || sites_.bytes().size() > kSiteRoom) return false;
    out.align(kPageSize);
    footer.code = out.append(code_.bytes());
    out.align(kPageSize);
    footer.sites = out.append(sites_.bytes());
    out.align(kPageSize);
    footer.code_count = pieces.size();
    return true;
  }

 private:
  const Scope* add_scope(const Scope* scope) {
    if (scope == nullptr) return nullptr;
    Scope copy = *scope;
    copy.caller = add_scope(scope->caller);
    const Scope*& known = scopes_[{low_address(copy.method), copy.bci, low_address(copy.caller)}];
    if (known == nullptr) known = sites_.add(std::span<const Scope>(&copy, 1)).first;
    return known;
  }

  void add(const PortableCode& piece, SavedCode* place) {
    const OptimizedCode& from = *piece.code;
    const uint8_t* start = code_.add(Bytes(from.start.get(), from.size), kCodeAlignment).first;
    for (uint32_t offset : piece.code_references) move_displacement(code_.edit(start + offset), start - from.start);

    scopes_.clear();
    Site* sites = sites_.reserve<Site>(from.sites.size());
    for (size_t i = 0; i < from.sites.size(); ++i) {
      Site site = from.sites[i];
      site.scope = add_scope(site.scope);
      site.code = &place->code;
      site.unwinding = 0;
      *sites_.edit(sites + i) = site;
      if (site.kind != SiteKind::Guard) write_marker(code_.edit(start + site.return_offset), low_address(sites + i));
    }
    LowSpan<uint8_t> details = sites_.add(Bytes(from.details.get(), from.details_size));
    LowSpan<NullFault> null_faults = sites_.add(from.null_faults);

    OptimizedCode& to = sites_.edit(place)->code;
    to.method = from.method;
    to.osr_bci = from.osr_bci;
    to.start = start;
    to.size = from.size;
    to.frame_size = from.frame_size;
    to.deoptimization_entry = from.deoptimization_entry;
    to.details = details.first;
    to.details_size = from.details_size;
    to.sites = {sites, from.sites.size()};
    to.null_faults = null_faults.span();
  }

  Layout code_{address_map::kSavedCode};
  Layout sites_{address_map::kSavedSites};
  std::map<std::tuple<uint32_t, int32_t, uint32_t>, const Scope*> scopes_;
};

}  // namespace

PortableCode portable_code_of(SavedCode& saved) {
  return {&saved.code,
          {saved.needs.begin(), saved.needs.end()},
          {saved.assumptions.begin(), saved.assumptions.end()},
          {saved.inlined.begin(), saved.inlined.end()},
          {saved.code_references.begin(), saved.code_references.end()}};
}

size_t write_code(std::span<const PortableCode* const> pieces, ImageOutput& out, ImageFooter& footer) {
  while (!CodeWriter().run(pieces, out, footer)) pieces = pieces.first(pieces.size() / 4 * 3);
  return pieces.size();
}

}  // namespace ijen::cache
