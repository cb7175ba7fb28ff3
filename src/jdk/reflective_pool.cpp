// The natives of jdk.internal.reflect.ConstantPool, through which the library parses annotations.
#include <initializer_list>

#include "jdk/entry.h"
#include "jdk/reflection.h"
#include "runtime/allocation.h"
#include "runtime/class_loader.h"
#include "runtime/class_versions.h"
#include "runtime/constant_pool.h"
#include "runtime/exceptions.h"
#include "runtime/member_lookup.h"
#include "runtime/strings.h"

namespace ijen {
namespace {

constinit KnownClass pool_class{"jdk/internal/reflect/ConstantPool"};
constinit KnownField pool_holder{"jdk/internal/reflect/ConstantPool", "constantPoolOop"};

using Tags = std::initializer_list<Tag>;
constexpr Tags kMemberTags = {Tag::Fieldref, Tag::Methodref, Tag::InterfaceMethodref};

enum class Loading : uint8_t { Allowed, Refused };

Result<Ref> new_pool(Thread& thread, Class& holder) {
  if (holder.file == nullptr) return Ref();
  Class* type = TRY(pool_class.initialized(thread));
  Ref pool = TRY(new_instance(thread, *type));
  pool_holder.set(pool, holder.mirror);
  return pool;
}

Result<Tag> tag_at(Thread& thread, Class& holder, int32_t index) {
  if (auto [file, index_there] = reflected_constant(holder, index); file != nullptr) return file->tag(index_there);
  return throw_new(thread, "java/lang/IllegalArgumentException", "Constant pool index out of bounds");
}

Result<const uint8_t*> entry_at(Thread& thread, Class& holder, int32_t index, Tags allowed) {
  Tag actual = TRY(tag_at(thread, holder, index));
  for (Tag tag : allowed) {
    // Only annotations add to a class's first pool, and they use nothing but texts and numbers.
    if (tag != actual || (index >= holder.file->pool_size && tag > Tag::Double)) continue;
    auto [file, index_there] = reflected_constant(holder, index);
    return file->entry(index_there);
  }
  return throw_new(thread, "java/lang/IllegalArgumentException", "Wrong type at constant pool index");
}

int32_t pool_size(Thread& /*thread*/, Class& holder) { return holder.file->pool_size; }

template <class T>
Result<T> number_at(Thread& thread, Class& holder, int32_t index, Tag tag) {
  TRY(entry_at(thread, holder, index, {tag}));
  auto [file, index_there] = reflected_constant(holder, index);
  return Value{file->number_bits(index_there)}.as<T>();
}

Result<Ref> utf8_at(Thread& thread, Class& holder, int32_t index) {
  TRY(entry_at(thread, holder, index, {Tag::Utf8}));
  auto [file, index_there] = reflected_constant(holder, index);
  return new_string(thread, file->utf8(index_there));
}

Result<Ref> string_at(Thread& thread, Class& holder, int32_t index) {
  TRY(entry_at(thread, holder, index, {Tag::String}));
  return resolve_boxed_constant(thread, holder, index);
}

Result<Class*> class_at(Thread& thread, Class& holder, int32_t index, Loading loading) {
  TRY(entry_at(thread, holder, index, {Tag::Class}));
  if (loading == Loading::Allowed) return resolve_class(thread, holder, index);
  Class* resolved = class_if_resolved(holder, index);
  return resolved != nullptr ? resolved : holder.loader->find_loaded(holder.file->class_name(index));
}

Result<Ref> mirror_at(Thread& thread, Class& holder, int32_t index, Loading loading) {
  Class* type = TRY(class_at(thread, holder, index, loading));
  return type != nullptr ? type->mirror : Ref();
}

Result<Ref> method_at(Thread& thread, Class& holder, int32_t index, Loading loading) {
  TRY(entry_at(thread, holder, index, {Tag::Methodref, Tag::InterfaceMethodref}));
  MemberRef member = holder.file->member(index);
  Class* type = TRY(class_at(thread, holder, member.holder, loading));
  if (type == nullptr) return Ref();
  if (Method* method = find_method(*type, member.name, member.descriptor)) return reflect_method(thread, *method);
  return throw_new(thread, "java/lang/RuntimeException", "Unable to look up method in target class");
}

Result<Ref> field_at(Thread& thread, Class& holder, int32_t index, Loading loading) {
  TRY(entry_at(thread, holder, index, {Tag::Fieldref}));
  MemberRef member = holder.file->member(index);
  Class* type = TRY(class_at(thread, holder, member.holder, loading));
  if (type == nullptr) return Ref();
  if (Field* field = find_field(*type, member.name, member.descriptor)) return reflect_field(thread, *field);
  return throw_new(thread, "java/lang/RuntimeException", "Unable to look up field in target class");
}

Result<Ref> new_strings(Thread& thread, std::initializer_list<std::string_view> texts) {
  Root array(thread, TRY(new_object_array(thread, *core.string, static_cast<int32_t>(texts.size()))));
  size_t next = 0;
  for (std::string_view text : texts) TRY(set_result(array, next++, new_string(thread, text)));
  return array.get();
}

Result<Ref> member_info_at(Thread& thread, Class& holder, int32_t index) {
  TRY(entry_at(thread, holder, index, kMemberTags));
  MemberRef member = holder.file->member(index);
  return new_strings(thread, {holder.file->class_name(member.holder), member.name, member.descriptor});
}

Result<Ref> name_and_type_at(Thread& thread, Class& holder, int32_t index) {
  const uint8_t* entry = TRY(entry_at(thread, holder, index, {Tag::NameAndType}));
  return new_strings(thread, {holder.file->utf8(read_u16(entry)), holder.file->utf8(read_u16(entry + 2))});
}

Result<int32_t> class_index_at(Thread& thread, Class& holder, int32_t index) {
  return read_u16(TRY(entry_at(thread, holder, index, kMemberTags)));
}

Result<int32_t> name_and_type_index_at(Thread& thread, Class& holder, int32_t index) {
  Tags tags = {Tag::Fieldref, Tag::Methodref, Tag::InterfaceMethodref, Tag::InvokeDynamic};
  return read_u16(TRY(entry_at(thread, holder, index, tags)) + 2);
}

}  // namespace

JVM_ENTRY jobject JVM_GetClassConstantPool(JNIEnv* env, jclass type) { return enter(env, new_pool, type); }
JVM_ENTRY jint JVM_ConstantPoolGetSize(JNIEnv* env, jobject /*pool*/, jobject holder) {
  return enter<jint>(env, pool_size, holder);
}

// The function's name, its result, what answers it, and any arguments after the index.
#define IJEN_POOL_QUERY(name, R, function, ...)                                                      \
  JVM_ENTRY R JVM_ConstantPoolGet##name(JNIEnv* env, jobject /*pool*/, jobject holder, jint index) { \
    return enter<R>(env, function, holder, index __VA_OPT__(, ) __VA_ARGS__);                        \
  }
IJEN_POOL_QUERY(TagAt, jbyte, tag_at)
IJEN_POOL_QUERY(IntAt, jint, number_at<jint>, Tag::Integer)
IJEN_POOL_QUERY(LongAt, jlong, number_at<jlong>, Tag::Long)
IJEN_POOL_QUERY(FloatAt, jfloat, number_at<jfloat>, Tag::Float)
IJEN_POOL_QUERY(DoubleAt, jdouble, number_at<jdouble>, Tag::Double)
IJEN_POOL_QUERY(UTF8At, jobject, utf8_at)
IJEN_POOL_QUERY(StringAt, jobject, string_at)
IJEN_POOL_QUERY(ClassAt, jobject, mirror_at, Loading::Allowed)
IJEN_POOL_QUERY(ClassAtIfLoaded, jobject, mirror_at, Loading::Refused)
IJEN_POOL_QUERY(MethodAt, jobject, method_at, Loading::Allowed)
IJEN_POOL_QUERY(MethodAtIfLoaded, jobject, method_at, Loading::Refused)
IJEN_POOL_QUERY(FieldAt, jobject, field_at, Loading::Allowed)
IJEN_POOL_QUERY(FieldAtIfLoaded, jobject, field_at, Loading::Refused)
IJEN_POOL_QUERY(MemberRefInfoAt, jobject, member_info_at)
IJEN_POOL_QUERY(NameAndTypeRefInfoAt, jobject, name_and_type_at)
IJEN_POOL_QUERY(ClassRefIndexAt, jint, class_index_at)
IJEN_POOL_QUERY(NameAndTypeRefIndexAt, jint, name_and_type_index_at)
#undef IJEN_POOL_QUERY

}  // namespace ijen
