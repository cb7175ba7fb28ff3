#pragma once

namespace ijen {

class Method;
class Thread;

// Saved code runs without resolving most of its constants, and a compiler takes an unresolved one for code that has
// never run. This resolves those of the method's constants that need no class to be loaded, linked or initialized and
// that cannot fail, so no program can tell. It runs no Java code and never collects.
void resolve_quietly(Thread& thread, Method& method);

}  // namespace ijen
