#include "cache/cache.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/clock.h"
#include "base/options.h"
#include "base/text.h"
#include "base/user_cache.h"
#include "cache/identity.h"
#include "cache/page_forecast.h"
#include "cache/saved_feedback.h"
#include "cache/saver.h"
#include "heap/mirrors.h"
#include "runtime/feedback.h"
#include "runtime/module.h"
#include "runtime/quiet_resolution.h"
#include "runtime/safepoint.h"

namespace ijen::cache {
namespace {

constexpr int64_t kMillisecond = 1'000'000, kSecond = 1000 * kMillisecond;

// A job that has run this long, or whose last run did twice over, is worth compiling for.
constexpr int64_t kShortJob = 400 * kMillisecond;
// A save holds up the exit for about as long as the job took. A long job has little to gain, and pays less.
constexpr int64_t kMostCompilingAtExit = 300 * kMillisecond, kCompilingAfterLongJob = 50 * kMillisecond;
// A save must promise this share of the run, in percent. The first few fill the image, and later ones only mend it.
constexpr int64_t kLeastEarlyGain = 2, kLeastLateGain = 6;
constexpr uint32_t kEarlySaves = 3;
constexpr int64_t kLeastGain = kMillisecond / 2, kGainOfBootHeap = 2 * kMillisecond;
// When a program that goes on running saves, and how long it may compile each time.
constexpr int64_t kSavingTimes[] = {10 * kSecond, 120 * kSecond, 1800 * kSecond}, kCompilingWhileRunning = 3 * kSecond;
// A program with fewer has hardly more than the base image, and need not pay for a thread.
constexpr size_t kClassesForSavingThread = 900;
constexpr int kMostCompilers = 4;
constexpr size_t kCompilerStackBytes = 8 * kMegabyte;
constexpr uint32_t kFewestOwnCalls = 40;

// Why this run can neither use saved code nor make any; or "".
std::string_view obstacle_to_code() {
  if (options.highest_tier != Tier::Optimizer) return "the optimizer is off";
  if (options.explain) return "-Xexplain has to see the optimizer's decisions";
  bool is_debugged = !options.background_compilation || options.stress_deoptimization || !options.print_ir.empty() ||
                     !options.print_code.empty() || !options.optimize_only.empty() || !options.disabled_passes.empty();
  return is_debugged ? "an option asks to watch or change the optimizer" : "";
}

bool is_core_library(const ClassIdentity& identity) {
  return &identity.module == &Module::java_base() && identity.file != nullptr &&
         (identity.file->is_from_library || !options.patched_modules.empty());
}

std::string base_path() { return options.java_home + "/lib/server/base.image"; }

// Where an image is, or is to go.
struct Location {
  Directory directory;
  std::string name;

  static Location of_base(std::string_view path) {
    size_t slash = path.rfind('/');
    std::string_view file = path.substr(slash + 1);
    return {Directory::of_installation(slash == std::string_view::npos ? "." : std::string(path.substr(0, slash + 1))),
            std::string(file.substr(0, file.rfind('.')))};
  }

  static Location of_own() {
    return options.base_image_path.empty() ? Location{Directory::of_user(), image_name()}
                                           : of_base(options.base_image_path);
  }

  std::string path() const {
    return concat(directory.path(), directory.path().ends_with('/') ? "" : "/", name, ".image");
  }
};

// The image that this run uses, and how that came about.
struct Choice {
  Image image;
  bool is_own = false;
  std::string path;
  std::string_view own_problem, base_problem, code_problem = obstacle_to_code();
  bool may_save = options.cache_use == CacheUse::ReadAndWrite && code_problem.empty();

  Choice() {
    Location own = Location::of_own();
    own_problem = image.map(own.directory.open_intact(own.name), build_identity());
    is_own = own_problem.empty();
    path = own.path();
    if (!is_own && options.base_image_path.empty()) {
      Location base = Location::of_base(base_path());
      base_problem = image.map(base.directory.open_intact(base.name, &own.directory), build_identity());
      path = base.path();
    }
    if (!code_problem.empty() || image.is_empty()) return;
    if (image.footer().machine != machine_identity()) {
      code_problem = "it was compiled for another processor, or for other options";
    } else if (!image.map_code()) {
      code_problem = "its file system does not allow programs";
      may_save = may_save && !is_own;
    }
  }
};

class Cache final : public StartupCache {
 public:
  bool reserve_memory() const {
    if (!reserve_lasting_memory(image_.literals())) return false;
    set_aside_fixed(image_.footer().mirror_top);
    fetch_expected_pages(image_, choice_.is_own);
    return true;
  }

  ClassTable& classes() { return classes_; }
  BlockTable& blocks() { return blocks_; }
  BootHeap& boot_heap() { return boot_heap_; }

  Result<void> modules_have_started(Thread& thread) {
    if (boot_heap_.is_restored()) return boot_heap_.apply_options(thread);
    // A program whose options alternate should not save at each turn.
    bool is_settled = choice_.is_own && image_.footer().saves >= kEarlySaves && image_.footer().boot_key != 0;
    return choice_.may_save && !is_settled ? boot_heap_.capture(thread) : Result<void>();
  }

  const ClassFile* find_library_class(std::string_view module, std::string_view name) override {
    return blocks_.find_library_class(module, name);
  }
  uint64_t hash_of_class(Bytes bytes) override { return blocks_.hash_of_class(bytes); }
  const ClassFile* find_class(size_t file_size, const ParseOptions& wanted) override {
    return blocks_.find_class(file_size, wanted);
  }
  Result<bool> was_verified(Thread& thread, Class& type) override { return blocks_.was_verified(thread, type); }
  void verified(const Class& type, std::span<Class* const> consulted) override { blocks_.verified(type, consulted); }

  uint16_t identify(Thread& thread, const ClassIdentity& identity) override {
    if (++identified_count_ == kClassesForSavingThread && choice_.may_save && !options.trains_cache)
      start_service_thread("Cache",
                           [](Thread& saver) { static_cast<Cache*>(startup_cache)->save_now_and_then(saver); });
    ClassTable::Match match = classes_.identify(identity);
    if (match.disputed != 0) {
      ++disputed_count_;
      code_.invalidate_users_of(thread, match.disputed);
      // The optimizer knows the layout of some of the JDK's classes without being told their names.
      if (is_core_library(identity)) code_.abandon(thread, CodeTable::Fate::Wrong);
    }
    return match.number;
  }
  void* place_members(uint16_t number, size_t bytes) override { return classes_.place_members(number, bytes); }
  void* place_class(uint16_t number, size_t bytes) override { return classes_.place_class(number, bytes); }
  uint32_t place_mirror(uint16_t number, size_t bytes) override { return classes_.place_mirror(number, bytes); }

  void defined(Class& type) override {
    code_.announce(type);
    classes_.defined(type);
    set_readiness(type, type.is_initialized() ? Readiness::Initialized : Readiness::Loaded);
  }

  void unloading(Thread& thread, const Class& type) override {
    set_readiness(type, Readiness::Absent);
    classes_.unloading(type);
    code_.invalidate_users_of(thread, type.number);
  }

  Offer offer_code(Thread& thread, Method& method, int bci) override { return code_.offer(thread, method, bci); }
  const OptimizedCode* saved_code_at(const uint8_t* pc) override { return code_.find(pc); }
  void for_each_class_known_to(const OptimizedCode& saved, FunctionRef<void(const Class&)> visit) override {
    code_.for_each_class(saved, visit);
  }
  bool has_failed_too_often(const OptimizedCode& saved, Surprise surprise) override {
    return code_.has_failed_too_often(saved, surprise);
  }
  void sample(Thread& thread, bool is_in_loop) override { code_.sample(thread, is_in_loop); }
  void profile_callees(FeedbackVector& caller) override { code_.profile_callees(caller); }
  void abandon_code(Thread& thread) override { code_.abandon(thread, CodeTable::Fate::Used); }

  // Code for this run is better off with a profile of this run, however short.
  void recall(Thread& thread, Method& method, bool is_for_saving) override {
    if (image_.code().empty() || method.kind != MethodKind::Bytecode || method.holder->is_redefined) return;
    FeedbackVector* vector = method.feedback.acquire();
    if (vector != nullptr && (vector->is_recalled || (!is_for_saving && vector->calls >= kFewestOwnCalls))) return;
    const MethodRecord* record = image_.find_method(method, kEntryBci);
    bool has_feedback = record != nullptr && record->feedback.bytes != 0;
    if (has_feedback || is_for_saving) resolve_quietly(thread, method);
    if (!has_feedback || method.holder->state == ClassState::Loaded) return;
    MutexLock lock(recall_mutex_);
    vector = &FeedbackVector::of(method);
    if (!vector->is_recalled) add_feedback(image_.bytes(record->feedback), *vector, classes_);
    vector->is_recalled = true;
  }

  void finish() {
    // The saving thread may have been stopped halfway.
    if (choice_.may_save && !is_saving_.exchange(true)) {
      int64_t ran = monotonic_nanoseconds() - start_time_;
      int64_t budget = ran < 2 * kShortJob ? std::min(ran, kMostCompilingAtExit) : kCompilingAfterLongJob;
      Deadline deadline = options.trains_cache ? Deadline{} : Deadline::after_nanoseconds(budget);
      save([&] { compile_on_all_processors(deadline.nanoseconds); }, [](FunctionRef<void()> write) { write(); });
    }
    for (const std::string& line : options.log_cache ? describe() : std::vector<std::string>())
      std::fprintf(stderr, "[cache] %s\n", line.c_str());
  }

  std::vector<std::string> describe() const {
    std::vector<std::string> lines;
    if (!choice_.is_own) lines.push_back(concat("This program's own image was not used: ", choice_.own_problem, '.'));
    if (!choice_.base_problem.empty())
      lines.push_back(concat("The base image was not used: ", choice_.base_problem, '.'));
    if (!image_.is_empty()) lines.push_back(concat("Used ", choice_.path, '.'));
    lines.push_back(concat(blocks_.found_count(), " classes came from the image, and ", blocks_.parsed_count(),
                           " that it does not have were parsed."));
    lines.push_back(boot_heap_.is_restored() ? "The module graph came from the image."
                                             : concat("The module graph was built: ", boot_heap_.problem(), '.'));
    lines.push_back(
        concat(blocks_.inflated_count(), " classes were inflated, and ", blocks_.verified_count(), " were verified."));
    if (disputed_count_ != 0)
      lines.push_back(concat(disputed_count_.load(), " classes had changed, or share their names."));
    lines.push_back(choice_.code_problem.empty() ? concat(code_.installed_count(), " of ", image_.code().size(),
                                                          " saved methods were installed.")
                                                 : concat("No saved code was used: ", choice_.code_problem, '.'));
    if (!outcome_.empty()) lines.push_back(outcome_);
    return lines;
  }

 private:
  int64_t peak_time() const {
    bool is_short = choice_.is_own && image_.footer().run_milliseconds * kMillisecond < 2 * kShortJob;
    return is_short ? start_time_ + kShortJob : 0;
  }

  // Every Java thread is stopped for good, so these need no place in the list of threads.
  void compile_on_all_processors(int64_t deadline) {
    std::pair<Saver*, int64_t> task{&saver_, deadline};
    auto compile = [](void* argument) -> void* {
      auto [saver, until] = *static_cast<std::pair<Saver*, int64_t>*>(argument);
      Thread unattached;
      saver->compile(unattached, until);
      return nullptr;
    };
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, kCompilerStackBytes);
    std::vector<pthread_t> compilers;
    for (int i = std::min(available_processors(), kMostCompilers); i > 0; --i) {
      if (pthread_create(&compilers.emplace_back(), &attributes, compile, &task) != 0) compilers.pop_back();
    }
    for (pthread_t compiler : compilers) pthread_join(compiler, nullptr);
  }

  void save_now_and_then(Thread& thread) {
    for (int64_t time : kSavingTimes) {
      {
        SafeRegion asleep(thread);
        Permit().take(Deadline{start_time_ + time});
      }
      if (is_saving_.exchange(true)) return;
      save([&] { saver_.compile(thread, monotonic_nanoseconds() + kCompilingWhileRunning); },
           [&](FunctionRef<void()> write) {
             SafeRegion writing(thread);
             write();
           });
      is_saving_ = false;
    }
  }

  // A JDK that the installation was not prepared for has its home in the user's cache. Training there would hold up the
  // first program for seconds, so the image of the program that has used most of the library serves instead.
  void share_as_base(const Location& own) const {
    bool is_in_users_cache = options.cache_directory.empty() && options.base_image_path.empty() &&
                             options.java_home.starts_with(user_cache_directory() + '/');
    if (!is_in_users_cache || choice_.is_own || blocks_.library_count() < image_.footer().library_classes * 5 / 4)
      return;
    unlink(base_path().c_str());
    static_cast<void>(link(own.path().c_str(), base_path().c_str()) < 0);
  }

  // `apart` runs the part that does not touch the heap.
  void save(FunctionRef<void()> compile, FunctionRef<void(FunctionRef<void()>)> apart) {
    int64_t start = monotonic_nanoseconds(), ran = start - start_time_;
    // Waiting, for input or for a busy machine, does not make a gain smaller.
    int64_t worked = processor_nanoseconds();
    ImageFooter footer = image_.footer();
    footer.saves = choice_.is_own ? footer.saves + 1 : 1;
    int64_t share = footer.saves <= kEarlySaves ? kLeastEarlyGain : kLeastLateGain;
    int64_t gain = saver_.nanoseconds_to_gain(), boot_gain = boot_heap_.is_captured() ? kGainOfBootHeap : 0;
    Location own = Location::of_own();
    if (saver_.is_worn_out()) {
      own.directory.remove(own.name);
      outcome_ = "Removed the image, since too many of its classes have changed.";
    } else if (gain == Saver::kNothingToSave) {
      outcome_ = "Saved nothing, since an agent has redefined classes.";
    } else if ((gain += boot_gain - gain_taken_) <
                   std::max(std::min({ran, worked, kSecond}) * share / 100, kLeastGain) &&
               !options.trains_cache) {
      outcome_ = concat("Saved nothing: a run would gain about ", gain / 1000, " microseconds.");
    } else {
      footer.build = build_identity();
      footer.library_classes = blocks_.library_count();
      footer.machine = machine_identity();
      footer.run_milliseconds = std::min<int64_t>(ran / kMillisecond, UINT32_MAX);
      bool is_saved = own.directory.replace(own.name, [&](const File& file) {
        compile();
        bool is_written = false;
        apart([&] { is_written = saver_.write(file, footer, boot_heap_); });
        return is_written;
      });
      if (is_saved) share_as_base(own);
      gain_taken_ = blocks_.nanoseconds_to_gain() + boot_gain;
      if (is_saved && options.base_image_path.empty()) own.directory.trim_to(options.cache_limit);
      outcome_ = is_saved
                     ? concat("Saved ", own.path(), " with ", saver_.compiled_count(), " newly compiled methods in ",
                              (monotonic_nanoseconds() - start) / kMillisecond, " ms.")
                     : concat("Could not write ", own.path(), ", or another process is doing so.");
    }
    saver_.release();
  }

  const int64_t start_time_ = monotonic_nanoseconds();
  const Choice choice_;
  const Image& image_ = choice_.image;
  ClassTable classes_{image_};
  BlockTable blocks_{image_, library_identity()};
  CodeTable code_{image_, classes_, peak_time()};
  BootHeap boot_heap_{image_};
  Saver saver_{image_, choice_.is_own, classes_, blocks_, code_};

  Mutex recall_mutex_;
  std::atomic<size_t> identified_count_{0}, disputed_count_{0};
  std::atomic<bool> is_saving_{false};
  int64_t gain_taken_ = 0;  // By earlier saves of this run.
  std::string outcome_;
};

Cache& instance() { return *static_cast<Cache*>(startup_cache); }

}  // namespace

void start() {
  if (options.cache_use == CacheUse::List || options.cache_use == CacheUse::Clear) {
    Directory directory = Directory::of_user();
    options.cache_use == CacheUse::List ? directory.print_contents() : directory.clear();
    _exit(std::fflush(stdout) == 0 ? 0 : 1);
  }
  if (options.cache_use == CacheUse::Off || !options.agents.empty()) return;
  auto* cache = new Cache;
  if (cache->reserve_memory()) startup_cache = cache;
}

void library_has_started() {
  if (startup_cache != nullptr) instance().classes().mark_core_classes();
}

Result<void> restore_modules(Thread& thread) {
  return startup_cache != nullptr ? instance().boot_heap().restore(thread) : Result<void>();
}

Result<void> modules_have_started(Thread& thread) {
  return startup_cache != nullptr ? instance().modules_have_started(thread) : Result<void>();
}

void finish() {
  if (startup_cache != nullptr) instance().finish();
}

bool find_inflated_class(uint64_t deflated_hash, std::vector<uint8_t>& out) {
  return instance().blocks().find_inflated(deflated_hash, out);
}

void inflated_class(uint64_t deflated_hash, Bytes bytes) { instance().blocks().inflated(deflated_hash, bytes); }

std::vector<std::string> describe() {
  if (startup_cache != nullptr) return instance().describe();
  return {options.agents.empty() ? "The cache is off." : "The cache is off, since an agent may rewrite any class."};
}

}  // namespace ijen::cache
