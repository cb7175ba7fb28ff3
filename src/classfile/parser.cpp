// Finds where everything is and builds the flat block. What the bytes mean is left to the format checks, which trusted
// classes skip.
#include "classfile/parser.h"

#include <cstring>
#include <memory>
#include <new>

#include "base/jdk_version.h"
#include "base/text.h"
#include "classfile/bytecodes.h"
#include "classfile/format_check.h"
#include "classfile/hints.h"
#include "classfile/reader.h"

namespace ijen {
namespace {

constexpr uint32_t kMagic = 0xCAFEBABE;
constexpr int kOldestVersion = 45, kPreviewMinor = 0xFFFF;
constexpr size_t kMaxFileSize = kGigabyte;
constexpr uint16_t kClassFlags = 0x7631, kFieldFlags = 0x50DF, kMethodFlags = 0x1DFF;

// With the tag. Zero for Utf8, whose size varies, and for numbers that are no tag.
constexpr uint8_t kEntrySizes[] = {0, 0, 0, 5, 5, 9, 9, 3, 3, 5, 5, 5, 5, 0, 0, 4, 3, 5, 5, 3, 3};

int newest_version() { return jdk_version.newest_class_version(); }

}  // namespace

class BlockBuilder {
 public:
  BlockBuilder(Bytes bytes, const ParseOptions& parse_options, ClassError& error)
      : bytes_(bytes), in_(bytes), options_(parse_options), error_(error) {}

  const ClassFile* build(FunctionRef<void*(size_t)> allocate) {
    if (!scan_version() || !scan_pool() || !scan_rest()) return nullptr;
    copy_into(allocate);
    if (!index_members() || !index_class_attributes()) return nullptr;
    if (options_.check_format && !check_format(*file_, name(), error_)) return nullptr;
    if (has_dynamic_sites_ && !number_dynamic_sites()) return nullptr;
    return file_;
  }

 private:
  std::string_view name() const { return options_.expected_name.empty() ? "<Unknown>" : options_.expected_name; }

  [[gnu::cold]] bool fail(std::string message, std::string_view error_class = "java/lang/ClassFormatError") {
    error_ = {error_class, std::move(message)};
    return false;
  }
  [[gnu::cold]] bool fail_in_file(std::string_view what) { return fail(concat(what, " in class file ", name())); }
  bool truncated() { return fail("Truncated class file"); }

  // Where a byte of the input will be in the block.
  uint32_t offset_of(const uint8_t* input) const { return bytes_offset_ + (input - bytes_.data()); }
  uint8_t* writable(uint32_t offset) const { return reinterpret_cast<uint8_t*>(file_) + offset; }

  bool scan_version() {
    if (bytes_.size() > kMaxFileSize) return fail(concat("Class file ", name(), " is larger than 1 GB"));
    uint32_t magic = in_.u32();
    int minor = header_.minor_version = in_.u16();
    int major = header_.major_version = in_.u16();
    if (in_.truncated()) return truncated();
    if (magic != kMagic) return fail_in_file(concat("Incompatible magic value ", magic));
    bool is_preview = major == newest_version() && minor == kPreviewMinor;
    bool is_final = major >= kOldestVersion && major <= newest_version() && (major < 56 || minor == 0);
    if (is_final || (is_preview && options_.enable_preview)) return true;
    return fail(version_complaint(major, minor), "java/lang/UnsupportedClassVersionError");
  }

  [[gnu::cold]] std::string version_complaint(int major, int minor) const {
    std::string version = concat("(class file version ", major, '.', minor, ')');
    if (major < kOldestVersion) return concat(name(), ' ', version, " was compiled with an invalid major version");
    if (major > newest_version()) {
      return concat(name(), " has been compiled by a more recent version of the Java Runtime ", version,
                    ", this version of the Java Runtime only recognizes class file versions up to ", newest_version(),
                    ".0");
    }
    if (minor != kPreviewMinor) {
      return concat(name(), ' ', version, " was compiled with an invalid non-zero minor version");
    }
    if (major != newest_version()) {
      return concat(name(), ' ', version,
                    " was compiled with preview features that are unsupported. This version of the Java Runtime only "
                    "recognizes preview features for class file version ",
                    newest_version(), '.', kPreviewMinor);
    }
    return concat("Preview features are not enabled for ", name(), ' ', version,
                  ". Try running with '--enable-preview'");
  }

  bool scan_pool() {
    const uint32_t size = header_.pool_size = in_.u16();
    if (in_.truncated()) return truncated();
    if (size == 0) return fail_in_file("Illegal constant pool size 0");
    // One zero byte before the file's bytes is the tag of every index that has no entry.
    bytes_offset_ = sizeof(ClassFile) + sizeof(uint32_t) * size + 1;
    pool_ = std::make_unique_for_overwrite<uint32_t[]>(size);
    uint32_t* offsets = pool_.get();
    offsets[0] = bytes_offset_;

    const uint8_t* start = in_.position();
    const size_t limit = in_.left();
    const uint32_t base = offset_of(start) + 1;
    size_t position = 0;
    uint32_t tags_seen = 0;
    for (uint32_t index = 1; index < size; ++index) {
      if (position + 3 > limit) return truncated();
      offsets[index] = base + position;
      uint8_t tag = start[position];
      if (tag == static_cast<uint8_t>(Tag::Utf8)) {
        position += 3 + read_u16(start + position + 1);
        continue;
      }
      size_t bytes = tag < sizeof(kEntrySizes) ? kEntrySizes[tag] : 0;
      if (bytes == 0) return fail_in_file(concat("Unknown constant tag ", int{tag}));
      position += bytes;
      tags_seen |= 1U << tag;
      if (tag != static_cast<uint8_t>(Tag::NameAndType)) header_.slot_count = index + 1;
      if (bytes == 9) {
        if (++index == size) return fail_in_file(concat("Invalid constant pool entry ", index - 1));
        offsets[index] = offsets[0];
      }
    }
    has_dynamic_sites_ = (tags_seen >> static_cast<int>(Tag::InvokeDynamic) & 1) != 0;
    return in_.skip(position) || truncated();
  }

  void skip_attributes() {
    for (int count = in_.u16(); count > 0 && in_.skip(2); --count) in_.skip(in_.u32());
  }

  uint16_t skip_members() {
    uint16_t count = in_.u16();
    for (int i = 0; i < count && in_.skip(6); ++i) skip_attributes();
    return count;
  }

  bool scan_rest() {
    header_.flags = in_.u16() & (kClassFlags | (header_.major_version >= 53 ? acc::kModule : 0));
    if ((header_.flags & acc::kInterface) != 0 && header_.major_version < 50) header_.flags |= acc::kAbstract;
    header_.this_class = in_.u16();
    header_.super_class = in_.u16();
    header_.interface_count_ = in_.u16();
    interface_list_ = offset_of(in_.position());
    in_.skip(2 * size_t{header_.interface_count_});
    header_.field_count_ = skip_members();
    header_.method_count_ = skip_members();
    header_.attributes_ = offset_of(in_.position());
    skip_attributes();
    if (in_.truncated()) return truncated();
    if (in_.left() != 0) return fail(concat("Extra bytes at the end of class file ", name()));
    if (header_.major_version >= 51) count_bootstrap_methods();
    return true;
  }

  // The block's size depends on this, so it is read from the input.
  void count_bootstrap_methods() {
    constexpr std::string_view kEntry("\1\0\20BootstrapMethods", 19);
    for (Attribute attribute : Attributes(&bytes_[header_.attributes_ - bytes_offset_])) {
      if (attribute.name == 0 || attribute.name >= header_.pool_size || pool_[attribute.name] == pool_[0]) continue;
      Bytes entry = bytes_.subspan(pool_[attribute.name] - bytes_offset_ - 1);
      if (entry.size() < kEntry.size() || std::memcmp(entry.data(), kEntry.data(), kEntry.size()) != 0) continue;
      header_.bootstrap_count_ = Reader(attribute.body).u16();
      return;
    }
  }

  void copy_into(FunctionRef<void*(size_t)> allocate) {
    uint32_t bytes_end = bytes_offset_ + bytes_.size();
    header_.members_ = align_up(bytes_end, alignof(MemberInfo));
    header_.bootstraps_ = header_.members_ + sizeof(MemberInfo) * (header_.field_count_ + header_.method_count_);
    header_.interfaces_ = header_.bootstraps_ + sizeof(uint32_t) * header_.bootstrap_count_;
    header_.block_size = header_.interfaces_ + sizeof(PoolIndex) * header_.interface_count_;

    header_.content_hash = options_.content_hash;
    header_.file_size = bytes_.size();
    header_.is_checked = options_.check_format;
    header_.is_privileged = options_.privileged;
    header_.is_from_library = options_.from_library;

    file_ = new (allocate(header_.block_size)) ClassFile(header_);
    std::memcpy(writable(sizeof(ClassFile)), pool_.get(), sizeof(uint32_t) * header_.pool_size);
    *writable(bytes_offset_ - 1) = 0;
    std::memcpy(writable(bytes_offset_), bytes_.data(), bytes_.size());
    std::memset(writable(bytes_end), 0, header_.members_ - bytes_end);
    auto* interfaces = reinterpret_cast<PoolIndex*>(writable(header_.interfaces_));
    for (int i = 0; i < header_.interface_count_; ++i) interfaces[i] = read_u16(file_->at(interface_list_ + 2 * i));
  }

  uint32_t block_offset(const uint8_t* address) const { return address - file_->at(0); }

  // Notes what one attribute of a class or a member adds to its flags and hints.
  void apply(std::string_view attribute_name, Bytes body, uint16_t& flags, uint16_t& hints) const {
    if (attribute_name == "Synthetic") {
      flags |= acc::kSynthetic;
    } else if (options_.privileged && attribute_name == "RuntimeVisibleAnnotations") {
      hints |= read_hints(*file_, body);
    }
  }

  [[gnu::cold]] bool bad_member_index(bool is_method, PoolIndex index, std::string_view role) {
    return fail_in_file(concat(is_method ? "Illegal" : "Invalid", " constant pool index ", index, " for ",
                               is_method ? "method " : "field ", role));
  }

  bool index_members() {
    auto* member = reinterpret_cast<MemberInfo*>(writable(header_.members_));
    const uint8_t* position = file_->at(interface_list_ + 2 * header_.interface_count_);
    for (bool is_method : {false, true}) {
      position += 2;
      for (int left = is_method ? header_.method_count_ : header_.field_count_; left > 0; --left) {
        position = index_member(position, is_method, *member++);
        if (position == nullptr) return false;
      }
    }
    return true;
  }

  // Gives the end of the member, or null on failure.
  const uint8_t* index_member(const uint8_t* start, bool is_method, MemberInfo& member) {
    member = {.flags = static_cast<uint16_t>(read_u16(start) & (is_method ? kMethodFlags : kFieldFlags)),
              .name = read_u16(start + 2),
              .descriptor = read_u16(start + 4),
              .attributes = block_offset(start + 6)};
    if (file_->tag(member.name) != Tag::Utf8) return bad_member_index(is_method, member.name, "name"), nullptr;
    if (file_->tag(member.descriptor) != Tag::Utf8) {
      return bad_member_index(is_method, member.descriptor, "signature"), nullptr;
    }
    std::string_view member_name = file_->utf8(member.name);
    member.hash = member_hash(member_name, file_->utf8(member.descriptor));
    if (is_method && member_name == "<clinit>") {  // JVMS 4.6: its other flags mean nothing.
      int kept = acc::kStatic | (header_.major_version <= 60 ? acc::kStrict : 0);
      member.flags = header_.major_version < 51 ? acc::kStatic : member.flags & kept;
    }

    const uint8_t* end = start + 8;
    for (Attribute attribute : Attributes(start + 6)) {
      if (file_->tag(attribute.name) != Tag::Utf8) {
        fail_in_file(concat(is_method ? "Invalid method attribute name index " : "Invalid field attribute index ",
                            attribute.name));
        return nullptr;
      }
      std::string_view attribute_name = file_->utf8(attribute.name);
      if (is_method && attribute_name == "Code") {
        member.code = block_offset(attribute.body.data());
      } else {
        apply(attribute_name, attribute.body, member.flags, member.hints);
      }
      end = attribute.body.data() + attribute.body.size();
    }
    return end;
  }

  bool index_class_attributes() {
    for (Attribute attribute : Attributes(file_->attributes())) {
      if (file_->tag(attribute.name) != Tag::Utf8) {
        return fail_in_file(concat("Attribute name has bad constant pool index ", attribute.name));
      }
      apply(file_->utf8(attribute.name), attribute.body, file_->flags, file_->hints);
    }
    if (header_.bootstrap_count_ == 0) return true;
    auto* rows = reinterpret_cast<uint32_t*>(writable(header_.bootstraps_));
    Reader in(file_->attribute("BootstrapMethods"));
    in.skip(2);
    for (int i = 0; i < header_.bootstrap_count_; ++i) {
      rows[i] = block_offset(in.position());
      in.skip(2);
      in.skip(2 * size_t{in.u16()});
    }
    return !in.truncated() || fail_in_file("Short length on BootstrapMethods");
  }

  bool number_dynamic_sites() {
    constexpr auto kOpcode = static_cast<uint8_t>(Bytecode::invokedynamic);
    uint32_t count = 0;
    for (const MemberInfo& method : file_->methods()) {
      if (method.code == 0) continue;
      Reader body({file_->at(method.code), read_u32(file_->at(method.code - 4))});
      body.skip(4);
      Bytes code = body.take(body.u32());
      if (code.empty() || std::memchr(code.data(), kOpcode, code.size()) == nullptr) continue;
      // Malformed code is the verifier's to refuse.
      for (int bci = 0, length = 0; bci < std::ssize(code) && (length = checked_length(code, bci)) != 0;
           bci += length) {
        if (code[bci] != kOpcode) continue;
        uint8_t* number = writable(block_offset(&code[bci + 3]));
        file_->has_malformed_dynamic_site |= read_u16(number) != 0;
        number[0] = count >> 8;
        number[1] = count++;
      }
    }
    file_->dynamic_site_count = count;
    return count <= UINT16_MAX || fail_in_file("More than 65535 invokedynamic instructions");
  }

  Bytes bytes_;
  Reader in_;
  const ParseOptions& options_;
  ClassError& error_;
  ClassFile header_{};
  std::unique_ptr<uint32_t[]> pool_;
  uint32_t bytes_offset_ = 0;
  uint32_t interface_list_ = 0;
  bool has_dynamic_sites_ = false;
  ClassFile* file_ = nullptr;
};

const ClassFile* parse_class(Bytes bytes, const ParseOptions& parse_options, FunctionRef<void*(size_t)> allocate,
                             ClassError& error) {
  return BlockBuilder(bytes, parse_options, error).build(allocate);
}

bool can_stand_for(const ClassFile& file, const ParseOptions& wanted) {
  return (file.is_checked || !wanted.check_format) && file.is_privileged == wanted.privileged &&
         file.is_from_library == wanted.from_library && (file.minor_version != kPreviewMinor || wanted.enable_preview);
}

// The block holds the file as it came, but for the numbers that the parser wrote into invokedynamic instructions.
std::vector<uint8_t> original_bytes(const ClassFile& file) {
  const ClassFile& whole = file.whole();
  const uint8_t* start = whole.entry(0);
  std::vector<uint8_t> bytes(start, start + whole.file_size);
  if (whole.dynamic_site_count == 0) return bytes;
  for (const MemberInfo& method : whole.methods()) {
    Bytes code = method.code != 0 ? whole.code(method).bytes() : Bytes();
    for (int bci = 0, length = 0; bci < std::ssize(code) && (length = checked_length(code, bci)) != 0; bci += length) {
      if (static_cast<Bytecode>(code[bci]) == Bytecode::invokedynamic)
        std::fill_n(&bytes[&code[bci + 3] - start], 2, 0);
    }
  }
  return bytes;
}

size_t entry_size(const uint8_t* tag) {
  return *tag == static_cast<uint8_t>(Tag::Utf8) ? 3 + size_t{read_u16(tag + 1)} : kEntrySizes[*tag];
}

}  // namespace ijen
