#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The few file operations of the command. <filesystem> would add its set-up to every start. A function that changes
// something ends the process with a message if it cannot.
namespace ijen {

[[noreturn]] void fail(std::string_view message);
[[noreturn]] void fail_with_errno(std::string_view action, std::string_view path);

std::optional<std::string> read_file(const std::string& path);
std::optional<std::string> real_path(const std::string& path);
bool is_same_file(const std::string& first, const std::string& second);
std::string parent_of(std::string_view path, int levels = 1);
std::vector<std::string> list_directory(const std::string& path);

void make_directories(const std::string& path);
// These replace what is at `path`.
void write_file(const std::string& path, std::string_view contents, unsigned mode);
void make_link(const std::string& path, const std::string& target);
// Follows no links, and reports nothing.
void remove_tree(const std::string& path);

}  // namespace ijen
