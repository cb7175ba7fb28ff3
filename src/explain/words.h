#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Text for people. Numbers do not go through printf, whose decimal mark follows the locale that the JDK sets.
namespace ijen::explain {

// Takes the first character of text in UTF-8 or in a class file's modified form of it. A byte that is neither stands
// for itself, as in Latin-1, and half a surrogate pair for U+FFFD.
char32_t take_character(std::string_view& text);
void append_utf8(std::string& text, char32_t character);
std::string plain_utf8(std::string_view text);

std::string decimal_text(int64_t value, int places);  // Of value / 10^places.
std::string count_text(uint64_t count);               // "1,200"
std::string size_text(uint64_t bytes);                // "1.2 MB"
std::string duration_text(int64_t nanoseconds);       // "340 ms"
std::string share_text(double part, double whole);    // "12%"

std::string type_text(std::string_view internal_name);      // "[Lp/C;" gives "p.C[]"
std::string_view simple_name(std::string_view class_name);  // "p.C$D" gives "D"

}  // namespace ijen::explain
