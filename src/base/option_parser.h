#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/options.h"

// The options of the `java` command, in the form in which its launcher hands them to the VM. A function here that
// returns a string gives a message for the user, or "" if all is well.
namespace ijen {

// What to do with an unknown option that starts with "-X" or "_", as JavaVMInitArgs::ignoreUnrecognized says.
enum class UnknownOptions : uint8_t { Refuse, Ignore };

std::string parse_options(std::span<const std::string> arguments, UnknownOptions unknown, Options& result);

// Appends the options in the value of an environment variable: white space parts them, and quotes keep it.
std::string split_options(std::string_view text, std::vector<std::string>& arguments);

// Whether `name`, as in -XX:+name or -XX:name=value, is a HotSpot flag that cannot change a program's result.
bool is_hotspot_tuning_flag(std::string_view name);

// Why Ijen will not load this agent, or null.
const char* refusal_of(const AgentOption& agent);

void set_property(Options& target, std::string_view name, std::string_view value);
const std::string* find_property(const Options& source, std::string_view name);

}  // namespace ijen
