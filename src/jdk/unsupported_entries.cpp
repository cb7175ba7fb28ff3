// The JDK's libraries bind every symbol when they are loaded, so even those that Ijen has no use for must exist.
#include "base/check.h"
#include "base/text.h"
#include "jdk/jni/functions.h"

namespace ijen {
namespace {

// The Java callers of these functions see the error and never the result.
void* refuse(std::string_view name) {
  return in_java<void*>(&Thread::current()->jni->env, [&](Thread& thread) -> Result<void*> {
    return throw_new(thread, "java/lang/UnsupportedOperationException", concat(name, " is not supported by Ijen"));
  });
}

}  // namespace

#define IJEN_THROWS(name) \
  JVM_ENTRY void* JVM_##name() { return refuse("JVM_" #name); }
#define IJEN_ABORTS(name) \
  JVM_ENTRY void JVM_##name() { fatal("JVM_" #name " is not supported"); }

// HotSpot's archive of classes.
IJEN_THROWS(DumpClassListToFile)
IJEN_THROWS(DumpDynamicArchive)
IJEN_THROWS(LogLambdaFormInvoker)
IJEN_THROWS(LookupLambdaProxyClassFromArchive)
IJEN_THROWS(NeedsClassInitBarrierForCDS)
IJEN_THROWS(RegisterLambdaProxyClassForArchiving)

// Builtins stand in for these, since their parameters differ from one JDK to the next.
IJEN_ABORTS(CallStackWalk)
IJEN_ABORTS(ExpandStackFrameInfo)
IJEN_ABORTS(InitStackTraceElement)
IJEN_ABORTS(InitStackTraceElementArray)
IJEN_ABORTS(MoreStackWalk)

// And for these, which serve virtual threads and scoped values.
IJEN_ABORTS(CreateThreadSnapshot)
IJEN_ABORTS(CurrentCarrierThread)
IJEN_ABORTS(EnsureMaterializedForStackWalk_func)
IJEN_ABORTS(FindScopedValueBindings)
IJEN_ABORTS(GetStackTrace)
IJEN_ABORTS(ScopedValueCache)
IJEN_ABORTS(SetCurrentThread)
IJEN_ABORTS(SetScopedValueCache)
IJEN_ABORTS(SetStackWalkContinuation)
IJEN_ABORTS(TakeVirtualThreadListToUnblock)
IJEN_ABORTS(VirtualThreadDisableSuspend)
IJEN_ABORTS(VirtualThreadEnd)
IJEN_ABORTS(VirtualThreadHideFrames)
IJEN_ABORTS(VirtualThreadMount)
IJEN_ABORTS(VirtualThreadPinnedEvent)
IJEN_ABORTS(VirtualThreadStart)
IJEN_ABORTS(VirtualThreadUnmount)

// Only libverify calls these, and it would go on with whatever they returned. Ijen has its own verifier.
IJEN_ABORTS(GetCPClassNameUTF)
IJEN_ABORTS(GetCPFieldClassNameUTF)
IJEN_ABORTS(GetCPFieldModifiers)
IJEN_ABORTS(GetCPFieldSignatureUTF)
IJEN_ABORTS(GetCPMethodClassNameUTF)
IJEN_ABORTS(GetCPMethodModifiers)
IJEN_ABORTS(GetCPMethodNameUTF)
IJEN_ABORTS(GetCPMethodSignatureUTF)
IJEN_ABORTS(GetClassCPEntriesCount)
IJEN_ABORTS(GetClassCPTypes)
IJEN_ABORTS(GetClassFieldsCount)
IJEN_ABORTS(GetClassMethodsCount)
IJEN_ABORTS(GetClassNameUTF)
IJEN_ABORTS(GetFieldIxModifiers)
IJEN_ABORTS(GetMethodIxArgsSize)
IJEN_ABORTS(GetMethodIxByteCode)
IJEN_ABORTS(GetMethodIxByteCodeLength)
IJEN_ABORTS(GetMethodIxExceptionIndexes)
IJEN_ABORTS(GetMethodIxExceptionTableEntry)
IJEN_ABORTS(GetMethodIxExceptionTableLength)
IJEN_ABORTS(GetMethodIxExceptionsCount)
IJEN_ABORTS(GetMethodIxLocalsCount)
IJEN_ABORTS(GetMethodIxMaxStack)
IJEN_ABORTS(GetMethodIxModifiers)
IJEN_ABORTS(GetMethodIxNameUTF)
IJEN_ABORTS(GetMethodIxSignatureUTF)
IJEN_ABORTS(IsConstructorIx)
IJEN_ABORTS(IsSameClassPackage)
IJEN_ABORTS(IsVMGeneratedMethodIx)
IJEN_ABORTS(ReleaseUTF)

}  // namespace ijen
