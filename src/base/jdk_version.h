#pragma once

#include <string_view>

// [DESIGN] JDK versions
// One binary runs the class libraries of JDK 17, 21 and 25. What they ask of a VM is private to OpenJDK and moves
// between releases. Where a difference shows in a native method's name or descriptor, the VM simply binds both forms.
// Every other difference has a name here, and no code elsewhere compares version numbers.
namespace ijen {

constexpr std::string_view kSupportedJdks = "17, 21 or 25";

struct JdkVersion {
  static constexpr int kClassVersionOffset = 44;

  int feature;

  constexpr bool is_supported() const { return feature == 17 || feature == 21 || feature == 25; }
  constexpr int newest_class_version() const { return feature + kClassVersionOffset; }
  constexpr int jni_version() const { return (feature >= 25 ? 24 : feature >= 21 ? 21 : 10) << 16; }

  // From JDK 21.
  constexpr bool has_virtual_threads() const { return feature >= 21; }
  // A Thread keeps its group, priority and status in a FieldHolder, and its group no longer lists it.
  constexpr bool has_thread_field_holder() const { return feature >= 21; }
  constexpr bool has_pattern_switches() const { return feature >= 21; }
  constexpr bool sleeps_in_nanoseconds() const { return feature >= 21; }
  constexpr bool bootstraps_without_pool_index() const { return feature >= 21; }
  constexpr bool numbers_lambda_classes() const { return feature < 21; }
  constexpr bool reflects_through_handles() const { return feature >= 21; }
  constexpr bool has_long_buffer_capacity() const { return feature >= 21; }
  constexpr bool describes_missing_fields() const { return feature >= 21; }
  constexpr bool has_management_version_4() const { return feature >= 21; }

  // From JDK 25.
  // A virtual thread leaves its carrier while it holds a monitor, blocks on one or waits on one.
  constexpr bool unmounts_with_monitors() const { return feature >= 25; }
  constexpr bool has_security_manager() const { return feature < 25; }
  // Class declares its modifiers, signers and protection domain, and ResolvedMethodName its holder.
  constexpr bool declares_vm_fields() const { return feature >= 25; }
  // A StackWalker's buffer holds ClassFrameInfo objects even when only classes are wanted.
  constexpr bool has_class_frame_info() const { return feature >= 25; }
  constexpr bool checks_native_access_for_jni() const { return feature >= 25; }
  // Every step of StringConcatHelper that writes a value also writes the text before it.
  constexpr bool concatenates_with_prefixes() const { return feature >= 25; }
};

// That of the library in use, from the moment its module image is opened.
inline constinit JdkVersion jdk_version{17};

}  // namespace ijen
