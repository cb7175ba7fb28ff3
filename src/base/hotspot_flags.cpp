#include <algorithm>

#include "base/option_parser.h"
#include "base/text.h"

namespace ijen {
namespace {

// Each name has a space on both sides. One string needs no relocations when the VM is loaded.
constexpr std::string_view kNames =
    // Choosing and tuning a collector.
    " UseSerialGC UseParallelGC UseParallelOldGC UseG1GC UseZGC UseShenandoahGC UseEpsilonGC ZGenerational"
    " UseAdaptiveSizePolicy"
    " UseGCOverheadLimit UseDynamicNumberOfGCThreads UseStringDeduplication StringDeduplicationAgeThreshold UseTLAB"
    " ResizeTLAB TLABSize MinTLABSize UseNUMA UseNUMAInterleaving UseCondCardMark AlwaysPreTouch AlwaysTenure"
    " NeverTenure AggressiveHeap AlwaysActAsServerClassMachine NeverActAsServerClassMachine ConcGCThreads"
    " MaxGCPauseMillis MaxGCMinorPauseMillis GCPauseIntervalMillis GCTimeRatio GCTimeLimit GCHeapFreeLimit"
    " GCLockerRetryAllocationCount AdaptiveSizePolicyWeight InitiatingHeapOccupancyPercent InitialTenuringThreshold"
    " InitialSurvivorRatio MinSurvivorRatio TargetSurvivorRatio PretenureSizeThreshold ParallelRefProcEnabled"
    " ExplicitGCInvokesConcurrent ScavengeBeforeFullGC ClassUnloading ClassUnloadingWithConcurrentMark"
    " ShrinkHeapInSteps NewSize OldSize MinHeapSize SoftMaxHeapSize MinHeapFreeRatio MaxHeapFreeRatio"
    " MinHeapDeltaBytes MinRAMPercentage MaxRAMFraction MinRAMFraction InitialRAMFraction AllocatePrefetchStyle"
    " AllocatePrefetchDistance AllocatePrefetchLines"
    // The layout of memory.
    " UseCompressedOops UseCompressedClassPointers ObjectAlignmentInBytes CompactStrings CompressedClassSpaceSize"
    " MetaspaceSize MinMetaspaceFreeRatio MaxMetaspaceFreeRatio MetaspaceReclaimPolicy UseLargePages"
    " UseTransparentHugePages UseHugeTLBFS UseSHM LargePageSizeInBytes HeapBaseMinAddress StringTableSize"
    " SymbolTableSize AutoBoxCacheMax EnableContended RestrictContended ContendedPaddingWidth UseEmptySlotsInSupers"
    " StackShadowPages StackYellowPages StackRedPages StackReservedPages VMThreadStackSize CompilerThreadStackSize"
    " TrimNativeHeapInterval UseCompactObjectHeaders"
    // The compilers.
    " TieredCompilation TieredStopAtLevel CompilationMode CICompilerCount CICompilerCountPerCPU"
    " UseDynamicNumberOfCompilerThreads CompileThreshold CompileThresholdScaling CompileCommand CompileCommandFile"
    " CompileOnly CompilerDirectivesFile DontCompileHugeMethods UseOnStackReplacement OnStackReplacePercentage"
    " InitialCodeCacheSize CodeCacheExpansionSize SegmentedCodeCache NonNMethodCodeHeapSize"
    " ProfiledCodeHeapSize NonProfiledCodeHeapSize UseCodeCacheFlushing Inline MaxInlineSize MaxInlineLevel"
    " MaxRecursiveInlineLevel MaxTrivialSize FreqInlineSize InlineSmallCode MaxNodeLimit NodeLimitFudgeFactor"
    " TypeProfileLevel TypeProfileWidth PerMethodRecompilationCutoff PerBytecodeRecompilationCutoff PerMethodTrapLimit"
    " PerBytecodeTrapLimit DoEscapeAnalysis EliminateAllocations EliminateLocks EliminateAutoBox OptimizeStringConcat"
    " OptimizeFill OmitStackTraceInFastThrow TrustFinalNonStaticFields UseSuperWord UseLoopPredicate LoopUnrollLimit"
    " LoopStripMiningIter UseCountedLoopSafepoints UseTypeSpeculation UseInlineCaches DisableIntrinsic UseAVX UseSSE"
    " UseAES UseAESIntrinsics UseSHA UseFMA UseVectorCmov MaxVectorSize PreserveFramePointer DebugNonSafepoints"
    " UseFastJNIAccessors"
    // Threads and locks.
    " UseBiasedLocking BiasedLockingStartupDelay UseHeavyMonitors UseRTMLocking UseThreadPriorities"
    " ThreadPriorityPolicy GuaranteedSafepointInterval SafepointTimeout SafepointTimeoutDelay MaxFDLimit"
    " LockingMode"
    // Class-data sharing.
    " UseSharedSpaces SharedArchiveFile SharedClassListFile ArchiveClassesAtExit AutoCreateSharedArchive"
    " VerifySharedSpaces DumpLoadedClassList BytecodeVerificationLocal BytecodeVerificationRemote"
    " AOTCache AOTCacheOutput AOTMode AOTConfiguration AOTClassLinking"
    // Diagnostics and their files.
    " UnlockDiagnosticVMOptions UnlockExperimentalVMOptions IgnoreUnrecognizedVMOptions NativeMemoryTracking"
    " HeapDumpGzipLevel ErrorFile ErrorFileToStderr ErrorFileToStdout"
    " CreateCoredumpOnCrash ShowMessageBoxOnError OnError OnOutOfMemoryError DisplayVMOutput DisplayVMOutputToStderr"
    " DisplayVMOutputToStdout LogVMOutput LogFile LogCompilation CheckJNICalls FlightRecorder FlightRecorderOptions"
    " PrintWarnings PrintVMOptions PrintCommandLineFlags PrintFlagsFinal PrintCompilation"
    " PrintInlining PrintCodeCache PrintClassHistogram PrintConcurrentLocks"
    " ";

// Families whose every member tunes one collector or the tiers.
constexpr std::string_view kPrefixes[] = {"G1",    "Shenandoah", "ZCollection", "ZUncommit", "ZAllocation",
                                          "Tier0", "Tier2",      "Tier3",       "Tier4"};

}  // namespace

bool is_hotspot_tuning_flag(std::string_view name) {
  if (name.empty() || name.find(' ') != std::string_view::npos) return false;
  return kNames.find(concat(' ', name, ' ')) != std::string_view::npos ||
         std::any_of(std::begin(kPrefixes), std::end(kPrefixes), [&](auto prefix) { return name.starts_with(prefix); });
}

}  // namespace ijen
