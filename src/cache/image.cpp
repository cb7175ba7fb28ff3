#include "cache/image.h"

#include <sys/mman.h>

#include <algorithm>

#include "runtime/method.h"

namespace ijen::cache {

std::string_view Image::map(OpenedImage opened, uint64_t build) {
  if (!opened.file) return opened.problem;
  std::optional<ImageFooter> footer = read_footer(opened.file, opened.size);
  if (!footer || footer->build != build) return "another build of Ijen made it";
  void* start = mmap(nullptr, opened.size, PROT_READ, MAP_PRIVATE, opened.file.descriptor(), 0);
  if (start == MAP_FAILED) return "it cannot be mapped";
  file_ = std::move(opened.file);
  start_ = static_cast<const uint8_t*>(start);
  footer_ = *footer;
  return "";
}

bool Image::map_code() {
  auto map_at = [&](uintptr_t address, Section section, int protection) {
    void* wanted = from_low_address<void>(address);
    return mmap(wanted, section.bytes, protection, MAP_PRIVATE | MAP_FIXED_NOREPLACE, file_.descriptor(),
                section.offset) == wanted;
  };
  if (footer_.code_count == 0) return true;
  if (!map_at(address_map::kSavedCode, footer_.code, PROT_READ | PROT_EXEC) ||
      !map_at(address_map::kSavedSites, footer_.sites, PROT_READ | PROT_WRITE)) {
    return false;
  }
  code_ = {from_low_address<SavedCode>(address_map::kSavedSites), footer_.code_count};
  return true;
}

bool Image::copy(Section section, std::vector<uint8_t>& out) const {
  out.resize(section.bytes);
  return copy(section, out.data());
}

std::span<const MethodRecord> Image::methods_of(uint16_t number) const {
  if (number >= classes().size()) return {};
  return table<MethodRecord>(footer_.methods).subspan(classes()[number].first_method, classes()[number].method_count);
}

const MethodRecord* Image::find_method(const Method& method, int bci) const {
  if (method.made_name != nullptr) return nullptr;
  std::span<const MethodRecord> records = methods_of(method.holder->number);
  auto place_of = [](const MethodRecord& record) { return std::pair(record.index, record.bci); };
  auto found = std::ranges::lower_bound(records, std::pair(method.index, bci), {}, place_of);
  return found != records.end() && place_of(*found) == std::pair(method.index, bci) ? &*found : nullptr;
}

}  // namespace ijen::cache
