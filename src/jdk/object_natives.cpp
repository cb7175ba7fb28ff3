#include "jdk/builtins.h"
#include "runtime/allocation.h"
#include "runtime/monitor.h"

namespace ijen {
namespace {

Ref get_class(Thread& /*thread*/, Ref self) { return class_of(self).mirror; }
int32_t hash_code(Thread& /*thread*/, Ref self) { return identity_hash(self); }

constexpr Builtin kBuiltins[] = {
    {"java/lang/Object", "getClass", "", builtin<get_class>},
    {"java/lang/Object", "hashCode", "", builtin<hash_code>},
    {"java/lang/Object", "clone", "", builtin<clone_object>},
    {"java/lang/Object", "wait", "(J)V", builtin<monitor_wait>},
    {"java/lang/Object", "wait0", "", builtin<monitor_wait>},
    {"java/lang/Object", "notify", "", builtin<monitor_notify>},
    {"java/lang/Object", "notifyAll", "", builtin<monitor_notify_all>},
};

}  // namespace

std::span<const Builtin> object_builtins() { return kBuiltins; }

}  // namespace ijen
