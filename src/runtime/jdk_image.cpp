#include "runtime/jdk_image.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/jdk_version.h"
#include "base/text.h"

namespace ijen {
namespace {

struct ImageHeader {
  uint32_t magic, version, flags, resource_count, table_length, locations_size, strings_size;
};
constexpr uint32_t kImageMagic = 0xCAFEDADA, kImageVersion = 0x10000;
constexpr size_t kMajorVersionByte = 7;  // In a class file.

struct [[gnu::packed]] CompressionHeader {
  uint32_t magic;
  uint64_t compressed_size, size;
  uint32_t method_name, method_settings;
  uint8_t is_last;
};

enum LocationPart { kEnd, kModule, kDirectory, kBaseName, kExtension, kOffset, kCompressedSize, kSize, kPartCount };
using Location = std::array<uint64_t, kPartCount>;

// Each part is a byte with its kind and width, then a big-endian number.
Location decode_location(const uint8_t* position) {
  Location location{};
  for (int part = *position >> 3; part != kEnd && part < kPartCount; part = *position >> 3) {
    int width = (*position++ & 7) + 1;
    for (int i = 0; i < width; ++i) location[part] = location[part] << 8 | *position++;
  }
  return location;
}

constexpr uint32_t kHashPrime = 0x01000193;

uint32_t hash_path(uint32_t hash, std::string_view module, std::string_view name) {
  for (std::string_view part : std::array<std::string_view, 5>{"/", module, "/", name, ".class"}) {
    for (char c : part) hash = hash * kHashPrime ^ static_cast<uint8_t>(c);
  }
  return hash & 0x7FFFFFFF;
}

}  // namespace

std::string JdkImage::open(const std::string& path) {
  descriptor_ = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ < 0) return concat("cannot open ", path, ": ", std::strerror(errno));
  ImageHeader header{};
  if (pread(descriptor_, &header, sizeof(header), 0) != sizeof(header) || header.magic != kImageMagic ||
      header.version != kImageVersion || header.table_length == 0) {
    return concat(path, " is not a JDK module image");
  }
  index_size_ = sizeof(header) + 8 * size_t{header.table_length} + header.locations_size + header.strings_size;
  auto size = static_cast<size_t>(lseek(descriptor_, 0, SEEK_END));
  if (size < index_size_) return concat(path, " is truncated");
  void* index = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor_, 0);
  if (index == MAP_FAILED) return concat("cannot map ", path, ": ", std::strerror(errno));

  mapping_ = {static_cast<const uint8_t*>(index), size};
  table_length_ = header.table_length;
  redirects_ = reinterpret_cast<const int32_t*>(static_cast<const ImageHeader*>(index) + 1);
  location_offsets_ = reinterpret_cast<const uint32_t*>(redirects_ + table_length_);
  locations_ = reinterpret_cast<const uint8_t*>(location_offsets_ + table_length_);
  strings_ = reinterpret_cast<const char*>(locations_ + header.locations_size);
  std::vector<uint8_t> object;
  if (!read_class("java.base", "java/lang/Object", object) || object.size() <= kMajorVersionByte) {
    return concat(path, " is damaged, or was made with jlink --compress=1, which Ijen cannot read");
  }
  jdk_version = {object[kMajorVersionByte] - JdkVersion::kClassVersionOffset};
  if (jdk_version.is_supported()) return "";
  return concat(path, " is from JDK ", jdk_version.feature, ", which Ijen does not support; use JDK ", kSupportedJdks);
}

bool JdkImage::read_class(std::string_view module, std::string_view name, std::vector<uint8_t>& out) const {
  // A perfect hash: the first step gives either the index or a seed for the second.
  int32_t redirect = redirects_[hash_path(kHashPrime, module, name) % table_length_];
  if (redirect == 0) return false;
  uint32_t index = redirect < 0 ? -1 - redirect : hash_path(redirect, module, name) % table_length_;
  Location location = decode_location(locations_ + location_offsets_[index]);

  size_t slash = name.rfind('/');
  std::string_view directory = slash == std::string_view::npos ? "" : name.substr(0, slash);
  if (string_at(location[kBaseName]) != name.substr(slash + 1) || string_at(location[kDirectory]) != directory ||
      string_at(location[kModule]) != module || string_at(location[kExtension]) != "class") {
    return false;
  }
  bool compressed = location[kCompressedSize] != 0;
  out.resize(location[compressed ? kCompressedSize : kSize]);
  ssize_t count = pread(descriptor_, out.data(), out.size(), static_cast<off_t>(index_size_ + location[kOffset]));
  return count == static_cast<ssize_t>(out.size()) && (!compressed || decompress(out));
}

bool JdkImage::decompress(std::vector<uint8_t>& resource) const {
  CompressionHeader header{};
  std::memcpy(&header, resource.data(), sizeof(header));
  if (string_at(header.method_name) != "zip") return false;
  std::vector<uint8_t> expanded(header.size);
  uLongf size = expanded.size();
  if (uncompress(expanded.data(), &size, resource.data() + sizeof(header), header.compressed_size) != Z_OK)
    return false;
  resource.swap(expanded);
  return true;
}

}  // namespace ijen
