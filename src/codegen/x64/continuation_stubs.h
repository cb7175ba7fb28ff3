#pragma once

namespace ijen {

class Class;

// Gives jdk.internal.vm.Continuation's enterSpecial and doYield code of their own, before either is called.
void install_continuation_stubs(Class& continuation);

}  // namespace ijen
