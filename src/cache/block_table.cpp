#include "cache/block_table.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <unordered_set>

#include "base/hash.h"
#include "base/options.h"
#include "classfile/excerpt.h"
#include "classfile/parser.h"
#include "runtime/boot_path.h"
#include "runtime/class_loader.h"
#include "runtime/constant_pool.h"
#include "runtime/known.h"
#include "runtime/module.h"

namespace ijen::cache {
namespace {

constexpr size_t kMostBlocks = 50'000;
// What a byte of a class file costs, as measured.
constexpr int64_t kNanosecondsToParse = 2, kNanosecondsToVerify = 2, kNanosecondsToInflate = 5;

constinit KnownField reflection_data_field{"java/lang/Class", "reflectionData"};

// A running hash of all that the verifier can learn from the classes that it is shown: their files and those of their
// superclasses, and which of them share a loader.
class VerifierView {
 public:
  uint64_t show(const Class& shown) {
    for (const Class* type = &shown; type != nullptr; type = type->super) {
      auto loader = std::ranges::find(loaders_, type->loader);
      if (loader == loaders_.end()) loader = loaders_.insert(loader, type->loader);
      hash_ = hash_words(
          {hash_, type->file->content_hash, static_cast<uint64_t>(loader - loaders_.begin()), type->is_hidden});
    }
    return hash_;
  }

 private:
  std::vector<const ClassLoader*> loaders_;
  uint64_t hash_ = 0;
};

// A verification is the view after the class itself; then for each class that it loaded, the name with a zero byte,
// and the view after that.
void append_view(std::vector<uint8_t>& verification, uint64_t view) {
  auto bytes = std::bit_cast<std::array<uint8_t, sizeof view>>(view);
  verification.insert(verification.end(), bytes.begin(), bytes.end());
}

bool take_view(Bytes& verification, uint64_t view) {
  bool is_same = std::memcmp(verification.data(), &view, sizeof view) == 0;
  verification = verification.subspan(sizeof view);
  return is_same;
}

}  // namespace

BlockTable::BlockTable(const Image& image, uint64_t library)
    : image_(image), library_(library), is_used_(image.blocks().size()) {}

uint64_t BlockTable::library_key(std::string_view module, std::string_view name) const {
  return hash_text(name, hash_text(module, library_));
}

const ClassFile* BlockTable::use(uint16_t block) {
  is_used_[block].store(true, std::memory_order_relaxed);
  ++found_count_;
  return &image_.excerpt(image_.blocks()[block]);
}

void BlockTable::learn(uint64_t content_key, FunctionRef<void(Learned&)> change) {
  MutexLock lock(mutex_);
  if (learned_.size() < kMostBlocks && options.cache_use == CacheUse::ReadAndWrite) change(learned_[content_key]);
}

const ClassFile* BlockTable::find_library_class(std::string_view module, std::string_view name) {
  ++library_count_;
  uint16_t block = image_.find_source(library_key(module, name));
  // Another loader may have been the last to parse the same bytes, without the library's privileges.
  return block != 0 && image_.excerpt(image_.blocks()[block]).is_from_library ? use(block) : nullptr;
}

const ClassFile* BlockTable::find_class(size_t file_size, const ParseOptions& wanted) {
  if (uint16_t block = image_.find_content(wanted.content_hash)) {
    const ClassFile& file = image_.excerpt(image_.blocks()[block]);
    if (file.file_size == file_size && can_stand_for(file, wanted)) return use(block);
  }
  ++parsed_count_;
  nanoseconds_spent_ += kNanosecondsToParse * static_cast<int64_t>(file_size);
  return nullptr;
}

// Loaders other than the boot loader define the JDK's classes straight from a mapping of its image. Reading them would
// make their pages, and those around them, part of the process.
uint64_t BlockTable::hash_of_class(Bytes bytes) {
  auto offset = static_cast<size_t>(bytes.data() - module_image().data());
  if (offset >= module_image().size()) return hash_bytes(bytes.data(), bytes.size());
  uint64_t source_key = hash_words({library_, offset, bytes.size()});
  if (uint16_t block = image_.find_source(source_key)) return image_.blocks()[block].content_key;
  uint64_t content_key = hash_bytes(bytes.data(), bytes.size());
  learn(content_key, [&](Learned& learned) { learned.source_key = source_key; });
  return content_key;
}

bool BlockTable::find_inflated(uint64_t deflated_hash, std::vector<uint8_t>& out) const {
  uint16_t block = image_.find_source(deflated_hash);
  std::vector<uint8_t> whole;
  if (block == 0 || !image_.copy(image_.blocks()[block].whole, whole)) return false;
  // A program may have closed the descriptor, and opened something else under its number.
  const auto& file = *reinterpret_cast<const ClassFile*>(whole.data());
  if (file.content_hash != image_.blocks()[block].content_key) return false;
  out = original_bytes(file);
  return true;
}

void BlockTable::inflated(uint64_t deflated_hash, Bytes bytes) {
  ++inflated_count_;
  learn(hash_bytes(bytes.data(), bytes.size()), [&](Learned& learned) { learned.source_key = deflated_hash; });
}

Result<bool> BlockTable::was_verified(Thread& thread, Class& type) const {
  uint16_t block = image_.find_content(type.file->content_hash);
  Bytes rest = block != 0 ? image_.bytes(image_.blocks()[block].verification) : Bytes();
  VerifierView view;
  if (rest.empty() || !take_view(rest, view.show(type))) return false;
  while (!rest.empty()) {
    std::string_view name(reinterpret_cast<const char*>(rest.data()));
    rest = rest.subspan(name.size() + 1);
    if (!take_view(rest, view.show(*TRY(load_class(thread, *type.loader, name))))) return false;
  }
  return true;
}

void BlockTable::verified(const Class& type, std::span<Class* const> consulted) {
  ++verified_count_;
  nanoseconds_spent_ += (kNanosecondsToVerify + kNanosecondsToInflate) * type.file->file_size;
  learn(type.file->content_hash, [&](Learned& learned) {
    VerifierView view;
    learned.verification.clear();
    append_view(learned.verification, view.show(type));
    for (const Class* other : consulted) {
      learned.verification.insert(learned.verification.end(), other->name.begin(), other->name.end());
      learned.verification.push_back(0);
      append_view(learned.verification, view.show(*other));
    }
  });
}

// A program that makes different classes in every run would gain nothing from saving them.
int64_t BlockTable::nanoseconds_to_gain() const {
  int64_t gain = nanoseconds_spent_;
  for (const BlockRecord& block : image_.footer().saves > 1 ? image_.blocks() : std::span<const BlockRecord>()) {
    if (block.is_new && !is_used_[&block - image_.blocks().data()])
      gain -= (kNanosecondsToParse + kNanosecondsToVerify + kNanosecondsToInflate) * block.whole.bytes;
  }
  return std::max<int64_t>(gain, 0);
}

// The whole blocks go first, and then the excerpts, in the order in which their classes were defined.
class BlockTable::Writer {
 public:
  Writer(BlockTable& table, FunctionRef<bool(const Method&)> has_saved_code, bool keeps_unused)
      : table_(table), image_(table.image_), has_saved_code_(has_saved_code), keeps_unused_(keeps_unused) {}

  void run(const Census& census, ImageOutput& out, ImageFooter& footer) {
    choose(census);
    for (Item& item : items_) {
      out.align(alignof(ClassFile));
      const ClassFile& whole = whole_of(item);
      item.whole = out.append({whole.at(0), whole.block_size});
    }
    out.align(64 * kKilobyte);
    ExcerptBuilder excerpts(out.position());
    std::vector<BlockRecord> records(1);
    for (const Item& item : items_) records.push_back(describe(item, excerpts));
    out.append(excerpts.bytes());
    footer.blocks = out.append_all<BlockRecord>(records);
    footer.blocks_by_content = out.append_all<uint16_t>(make_index<BlockRecord>(records, &BlockRecord::content_key));
    footer.blocks_by_source = out.append_all<uint16_t>(make_index<BlockRecord>(records, &BlockRecord::source_key));
  }

 private:
  struct Item {
    const Class* type;           // Null if this run has not used the block.
    const BlockRecord* earlier;  // Null if it is new.
    Section whole;
  };

  void choose(const Census& census) {
    std::unordered_set<uint64_t> chosen;
    auto is_first = [&](uint64_t content_key) {
      return chosen.size() < kMostBlocks && chosen.insert(content_key).second;
    };
    for (const Class* type : census.in_order) {
      // The bytes of such a class cannot be told from its block.
      if (type->file != nullptr && type->file->has_malformed_dynamic_site) continue;
      if (type->file == nullptr || (type->number == 0 && !options.base_image_path.empty())) continue;
      uint16_t block = image_.find_content(type->file->content_hash);
      if (is_first(type->file->content_hash)) items_.push_back({type, block != 0 ? &image_.blocks()[block] : nullptr});
    }
    for (size_t block = 1; block < image_.blocks().size(); ++block) {
      const BlockRecord& earlier = image_.blocks()[block];
      bool stays = table_.is_used_[block] || (keeps_unused_ && earlier.age + 1 < kOldestAge);
      if (stays && is_first(earlier.content_key)) items_.push_back({nullptr, &earlier});
    }
  }

  // Good until the next call.
  const ClassFile& whole_of(const Item& item) {
    if (item.type != nullptr && &item.type->file->whole() == item.type->file) return *item.type->file;
    const auto* copy =
        image_.copy(item.earlier->whole, scratch_) ? reinterpret_cast<const ClassFile*>(scratch_.data()) : nullptr;
    return copy != nullptr && copy->content_hash == item.earlier->content_key ? *copy
                                                                              : image_.excerpt(*item.earlier).whole();
  }

  uint32_t add_excerpt(const Item& item, ExcerptBuilder& excerpts) {
    const Class* type = item.type;
    // What the base image's training ran says nothing of this program.
    const ClassFile* earlier = item.earlier != nullptr && keeps_unused_ ? &image_.excerpt(*item.earlier) : nullptr;
    auto has_run = [&](size_t index) {
      if (earlier != nullptr && ExcerptBuilder::has_copy(*earlier, earlier->methods()[index])) return true;
      if (type == nullptr || type->state == ClassState::Loaded) return false;
      const Method& method = type->methods[index];
      return method.feedback != nullptr || has_saved_code_(method) ||
             (method.budget != options.baseline_threshold - 1 && method.saved_code_tries != kSavedCodeTries);
    };
    auto is_resolved = [&](PoolIndex index) {
      return type != nullptr && index < type->file->slot_count && type->pool.get()[index].load().value != 0;
    };
    bool is_reflected = type != nullptr && reflection_data_field.get(type->mirror);
    return excerpts.add(whole_of(item), item.whole.offset, {has_run, is_resolved, is_reflected});
  }

  BlockRecord describe(const Item& item, ExcerptBuilder& excerpts) {
    const BlockRecord* earlier = item.earlier;
    BlockRecord record{};
    record.content_key = earlier != nullptr ? earlier->content_key : item.type->file->content_hash;
    record.source_key = earlier != nullptr ? earlier->source_key : 0;
    record.excerpt = add_excerpt(item, excerpts);
    record.whole = item.whole;
    record.age = item.type != nullptr || table_.is_used_[earlier - image_.blocks().data()] ? 0 : earlier->age + 1;
    record.is_new = earlier == nullptr;
    if (item.type != nullptr && item.type->file->is_from_library)
      record.source_key = table_.library_key(item.type->module().name, item.type->name);

    MutexLock lock(table_.mutex_);
    Bytes verification = earlier != nullptr ? image_.bytes(earlier->verification) : Bytes();
    if (auto found = table_.learned_.find(record.content_key); found != table_.learned_.end()) {
      if (found->second.source_key != 0) record.source_key = found->second.source_key;
      if (!found->second.verification.empty()) verification = found->second.verification;
    }
    record.verification = {excerpts.append(verification), static_cast<uint32_t>(verification.size())};
    return record;
  }

  BlockTable& table_;
  const Image& image_;
  FunctionRef<bool(const Method&)> has_saved_code_;
  const bool keeps_unused_;
  std::vector<Item> items_;
  std::vector<uint8_t> scratch_;
};

void BlockTable::write(const Census& census, FunctionRef<bool(const Method&)> has_saved_code, bool keeps_unused,
                       ImageOutput& out, ImageFooter& footer) {
  Writer(*this, has_saved_code, keeps_unused).run(census, out, footer);
}

}  // namespace ijen::cache
