#pragma once

#include <string_view>
#include <vector>

#include "runtime/frame.h"

// [DESIGN] Direct accessors
// From JDK 21 the library builds a method handle for each member that a program reflects on. The first costs hundreds
// of classes, and a call through one is fast only if the Method is a constant. So calls of the library's factory link
// to the VM's, whose accessors are arranged as JDK 17's are: one class for all methods, which makes the call in the VM
// at first and later hands it to a class generated for the member. They serve only uses that will succeed. Anything
// that must be refused goes to an accessor from the library's own factory, so it is the library that words each error.
namespace ijen::direct_accessors {

constexpr std::string_view kLibraryFactory = "jdk/internal/reflect/MethodHandleAccessorFactory";
constexpr std::string_view kFactory = "jdk/internal/reflect/DirectAccessorFactory";
constexpr std::string_view kForMethod = "jdk/internal/reflect/DirectMethodAccessor";
constexpr std::string_view kForConstructor = "jdk/internal/reflect/DirectConstructorAccessor";
constexpr std::string_view kMethodBase = "jdk/internal/reflect/MethodAccessorImpl";
constexpr std::string_view kConstructorBase = "jdk/internal/reflect/ConstructorAccessorImpl";
constexpr std::string_view kInvokeType = "(Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/Object;";
constexpr std::string_view kNewInstanceType = "([Ljava/lang/Object;)Ljava/lang/Object;";

std::string for_field(Kind kind);

// The classes named above, which the boot loader defines on demand as a part of java.base. False for any other name.
bool write_class(std::string_view name, std::vector<uint8_t>& out);

bool is_library_factory(const Class& type);

// The VM's method for one of the library's factory, or else `method` itself.
Result<Method*> replace_factory_method(Thread& thread, Method& method);

// An accessor for one method or constructor, which gives what it cannot serve back to `owner`. A constructor runs on a
// new `instantiated`. Null if the member has too many parameters.
Result<Ref> generate(Thread& thread, Handle owner, Method& member, Class& instantiated,
                     std::span<Class* const> parameters);

// A stack trace shows the library's frame where it would have had one. If that is the newest, it wraps an exception.
JavaFrame as_in_library(JavaFrame frame, bool is_newest);

}  // namespace ijen::direct_accessors
