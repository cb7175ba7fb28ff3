#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "classfile/class_file.h"
#include "runtime/module.h"
#include "runtime/thread.h"

// Where the boot loader finds classes: --patch-module, the JDK image, then -Xbootclasspath/a.
namespace ijen {

// Returns a message for the user if the JDK image cannot be read, else "". Only the first call does anything.
std::string open_boot_path();

void append_to_boot_path(std::string_view path);  // Any thread, any time after that.

struct BootClassBytes {
  std::vector<uint8_t> bytes;
  const ClassFile* parsed = nullptr;  // From the start-up cache, in place of the bytes.
  bool is_from_library = false;
  std::string_view path_entry;  // Empty for the image. It lasts.
};

// `module` is the boot loader's module for the class's package, named or not.
std::optional<BootClassBytes> read_boot_class(Thread& thread, const Module& module, std::string_view name);

Bytes module_image();  // The whole file, which the library reads through too.
// A program reads most of the image's pages once. From time to time, this lets them go.
void release_module_image();

}  // namespace ijen
