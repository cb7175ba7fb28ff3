#pragma once

#include <cstdint>
#include <string_view>

// The attributes that the VM knows, each with the first major version that defines it.
// clang-format off
#define IJEN_ATTRIBUTES(X) \
  X(Code, 45) X(LineNumberTable, 45) X(StackMapTable, 50) X(LocalVariableTable, 45) X(LocalVariableTypeTable, 49) \
  X(Signature, 49) X(Exceptions, 45) X(ConstantValue, 45) X(SourceFile, 45) X(InnerClasses, 45) X(Synthetic, 45) \
  X(Deprecated, 45) X(MethodParameters, 45) X(SourceDebugExtension, 45) X(EnclosingMethod, 49) \
  X(RuntimeVisibleAnnotations, 49) X(RuntimeInvisibleAnnotations, 49) X(RuntimeVisibleParameterAnnotations, 49) \
  X(RuntimeInvisibleParameterAnnotations, 49) X(RuntimeVisibleTypeAnnotations, 49) \
  X(RuntimeInvisibleTypeAnnotations, 49) X(AnnotationDefault, 49) X(BootstrapMethods, 51) X(NestHost, 55) \
  X(NestMembers, 55) X(Record, 60) X(PermittedSubclasses, 61)
// clang-format on

namespace ijen {

enum class AttributeKind : uint8_t {
#define IJEN_ENUMERATE(name, version) name,
  IJEN_ATTRIBUTES(IJEN_ENUMERATE)
#undef IJEN_ENUMERATE
      Other,
};

// Other for a name that the VM does not know, or that this version of the format does not define.
AttributeKind attribute_kind(std::string_view name, int major_version);

}  // namespace ijen
