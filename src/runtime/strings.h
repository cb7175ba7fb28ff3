#pragma once

#include <string>
#include <string_view>

#include "runtime/thread.h"

// java.lang.String. Text on the C++ side is modified UTF-8; plain UTF-8 is accepted as well.
namespace ijen {

Result<Ref> new_string(Thread& thread, std::string_view text);
Result<Ref> new_string(Thread& thread, std::u16string_view text);
Result<Ref> intern_string(Thread& thread, std::string_view text);
Result<Ref> intern_string(Thread& thread, Handle string);

int32_t string_length(Ref string);
void copy_chars(Ref string, int32_t start, int32_t count, char16_t* out);
std::string to_utf8(Ref string);
std::string to_utf8(std::u16string_view text);

}  // namespace ijen
