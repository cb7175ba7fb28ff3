// Findings about single lines, from the samples that were blamed on them.

#include <algorithm>
#include <set>

#include "base/text.h"
#include "explain/findings.h"
#include "explain/words.h"

namespace ijen::explain {
namespace {

constexpr size_t kMostBusyLines = 2;

struct Remedy {
  std::string_view callee;  // The start of its qualified name.
  std::string_view advice;
};
constexpr std::string_view kCompileOnce =
    "This compiles its regular expression on every call. Keep a Pattern in a static final field.";
constexpr std::string_view kSearchesList =
    "This searches the list from its start. A HashSet or a HashMap finds an element at once.";
constexpr std::string_view kUnbuffered =
    "Each call goes to the operating system. Put a buffered stream or writer in between, and flush it once.";
constexpr Remedy kRemedies[] = {
    {"java.lang.String.format", "This parses its format on every call. Join the parts with + or a StringBuilder."},
    {"java.lang.String.matches", kCompileOnce},
    {"java.lang.String.replaceAll", kCompileOnce},
    {"java.lang.String.replaceFirst", kCompileOnce},
    {"java.lang.String.split",
     "Unless the separator is one plain character, this compiles a regular expression on every call. Keep a Pattern in "
     "a static final field, or use indexOf."},
    {"java.util.regex.Pattern.compile", kCompileOnce},
    {"java.util.regex.Pattern.matches", kCompileOnce},
    {"java.util.LinkedList.get", "This walks the list to reach the index. Use an ArrayList or an iterator."},
    {"java.util.LinkedList.contains", kSearchesList},
    {"java.util.ArrayList.contains", kSearchesList},
    {"java.util.ArrayList.indexOf", kSearchesList},
    {"java.util.ArrayList.remove", "This moves every later element. To take from the front, use an ArrayDeque."},
    {"java.io.PrintStream.print", kUnbuffered},
    {"java.io.FileOutputStream.write", kUnbuffered},
    {"java.io.FileInputStream.read",
     "Each call goes to the operating system. Read larger pieces, or through a BufferedInputStream."},
};

bool is_box(std::string_view type) {
  constexpr std::string_view kBoxes[] = {"java.lang.Integer", "java.lang.Long",  "java.lang.Double",
                                         "java.lang.Float",   "java.lang.Short", "java.lang.Character"};
  return std::find(std::begin(kBoxes), std::end(kBoxes), type) != std::end(kBoxes);
}

template <class Key, class Amount>
Key largest(const std::map<Key, Amount>& amounts) {
  auto found = std::max_element(amounts.begin(), amounts.end(), [](auto& a, auto& b) { return a.second < b.second; });
  return found != amounts.end() ? found->first : Key();
}

// All that one line spent in one way.
struct Line {
  Expense expense;
  int number;
  int64_t nanoseconds = 0, collecting = 0;  // The first includes the second.
  uint64_t bytes = 0;
  std::map<Place, int64_t> by_place;
  std::map<MethodId, int64_t> by_callee, by_site;
};

class Wording {
 public:
  Wording(Recording& recording, Notes& notes, const Line& line)
      : recording_(recording),
        catalog_(recording.catalog),
        line_(line),
        place_(largest(line.by_place)),
        callee_(largest(line.by_callee)),
        site_(largest(line.by_site)),
        notes_(notes.of(place_.method)) {
    std::erase_if(notes_, [&](const Note& note) { return catalog_.line_of({place_.method, note.bci}) != line.number; });
  }

  Finding finding() {
    Finding finding = describe();
    finding.ownership = catalog_.ownership(place_.method);
    finding.place = place_;
    finding.nanoseconds = line_.nanoseconds;
    if (line_.expense != Expense::Allocating && line_.collecting * 10 > line_.nanoseconds) {
      finding.detail += concat(" It allocates about ", size_text(line_.bytes), ", which cost ",
                               duration_text(line_.collecting), " to collect.");
    }
    return finding;
  }

 private:
  static Finding say(std::string_view kind, std::string title, std::string detail, std::string_view advice) {
    return {.kind = kind, .title = std::move(title), .detail = std::move(detail), .advice = std::string(advice)};
  }

  Finding describe() {
    switch (line_.expense) {
      case Expense::Calling: return calling();
      case Expense::Dispatching: return dispatching();
      case Expense::Allocating: return allocating();
      case Expense::Throwing: return throwing();
      case Expense::Reflecting: return reflecting();
      case Expense::Joining:
        return say("concatenation", "Joining strings", "Each + makes a new string, and copies all of its parts there.",
                   "If one of the parts grows in a loop, append to a StringBuilder instead.");
      case Expense::Locking:
        return say("lock", "Taking and releasing a lock",
                   "The optimizer could not show that no other thread sees the object, so each entry and exit takes an "
                   "atomic instruction, and more if threads compete.",
                   "Take the lock once around the loop, give each thread data of its own, or use a class that does not "
                   "synchronize.");
      case Expense::Collecting:
        return say("explicit-collection", "Asking for full collections",
                   "System.gc() stops every thread and goes through the whole heap, however little of it is garbage.",
                   "Remove the call, or run with -XX:+DisableExplicitGC.");
      default: return computing();
    }
  }

  // The one at the dearest instruction if there is one, else the first on the line.
  const Note* note(std::string_view kind, std::string_view subject = "") const {
    const Note* found = nullptr;
    for (const Note& note : notes_) {
      if (note.kind != kind || (!subject.empty() && note.subject != subject)) continue;
      if (found == nullptr || (found->bci != place_.bci && note.bci == place_.bci)) found = &note;
    }
    return found;
  }

  Finding computing() {
    Profile::Time time = recording_.profile.time_of(place_.method);
    return say("hot-line", concat("A busy line in ", catalog_[place_.method].short_name()),
               time.unoptimized * 2 > time.self
                   ? "Most of this method's time came before it was optimized."
                   : "The time goes to the line's own arithmetic, branches and memory accesses, in optimized code.",
               "Run it less often, or on data that is smaller or lies closer together.");
  }

  Finding calling() {
    const MethodRecord& callee = catalog_[callee_];
    std::string name = concat(callee.holder, '.', callee.name);
    const Remedy* remedy = std::find_if(std::begin(kRemedies), std::end(kRemedies),
                                        [&](const Remedy& known) { return name.starts_with(known.callee); });
    std::string detail = site_ == callee_
                             ? "The time is spent in that method itself."
                             : concat("The largest part, ", share_text(line_.by_site.at(site_), line_.nanoseconds),
                                      ", is spent in ", catalog_[site_].short_name(), '.');
    if (int64_t whole = recording_.profile.time_of(place_).total; whole > 2 * line_.nanoseconds) {
      detail += concat(" With all that is called further in, it takes ", duration_text(whole), '.');
    }
    return say("library-call", concat("Calling ", callee.short_name()), detail,
               remedy != std::end(kRemedies) ? remedy->advice
                                             : "Call it less often or with less data, or keep results that repeat.");
  }

  Finding dispatching() {
    constexpr std::string_view kAdvice =
        "Sort or group the objects by class, so that the same method runs many times in a row.";
    const Note* cache = note("inline-cache");
    if (cache == nullptr || cache->shares.empty())
      return say("dispatch", "A call with many targets", "Its receivers keep changing.", kAdvice);
    uint64_t total = cache->count;
    for (const Share& share : cache->shares) total += share.count;
    return say(
        "dispatch",
        concat("A call of ", cache->subject, " that goes to ", cache->count != 0 ? "more than " : "",
               cache->shares.size(), " classes"),
        concat("The commonest, ", simple_name(cache->shares[0].name), ", has only ",
               share_text(cache->shares[0].count, total),
               " of the calls. When the class changes from call to call, the processor guesses the target wrongly."),
        kAdvice);
  }

  Finding allocating() {
    std::map<std::string_view, uint64_t> by_type;
    for (const Note& sampled : notes_) {
      if (sampled.kind == "allocated") by_type[sampled.subject] += sampled.bytes;
    }
    std::string_view type = largest(by_type);
    const Note* fate = note("allocation", type);
    if (fate != nullptr && fate->state == "stack") {
      return say("allocation", concat("Clearing a new ", simple_name(fate->subject), " on the stack"),
                 "It brings no collection nearer, but each one must still be filled with zeros.",
                 "Make it smaller, or use it only with constant indexes, so that it can be split into scalars.");
    }
    std::string detail;
    if (fate != nullptr && fate->state == "heap") {
      detail = concat(
          "It is on the heap because ",
          fate->escape_route.empty() ? std::string(fate->reason) : concat("it escapes through ", fate->escape_route),
          fate->escape ? concat(" at ", catalog_.location(*fate->escape)) : "", ". ");
    }
    detail += concat("Its share of garbage collection is ", duration_text(line_.collecting), '.');
    return say("allocation",
               type.empty() ? "Allocating objects"
                            : concat("Allocating about ", size_text(by_type[type]), " of ", simple_name(type)),
               detail,
               is_box(type)           ? "These are boxes around numbers. Use a primitive variable or array."
               : type.ends_with("[]") ? "Allocate the array once, outside the loop, and use it again."
                                      : "An object that is neither stored nor passed on costs nothing. Keep its values "
                                        "rather than the object, or use one object again.");
  }

  Finding throwing() {
    const MethodRecord& site = catalog_[site_];
    bool is_known = site.role == MethodRecord::Role::MakesThrowable;
    std::string detail = is_known ? concat("Each new ", simple_name(site.holder), " records the whole stack.")
                                  : "Each throw searches for its handler.";
    if (callee_ != 0) detail += concat(" They come from ", catalog_[callee_].short_name(), '.');
    return say("exceptions", "Throwing exceptions", detail,
               "If this is an expected outcome, test for it first or return a value that says so. An exception class "
               "of your own can also "
               "leave the trace out, by passing writableStackTrace = false to its superclass.");
  }

  Finding reflecting() {
    const MethodRecord& callee = catalog_[callee_];
    if (callee.holder == "java.lang.Class") {
      return say("reflection", concat("Looking a member up with ", callee.short_name()),
                 "Each call searches the class and makes a new copy of what it finds.",
                 "Look it up once and keep it in a field. The optimizer can then inline the call through it.");
    }
    const Note* site = note("reflection");
    bool is_inlined = site != nullptr && site->state == "inlined" && site->count == 0;
    return say("reflection", concat("Going through ", callee.short_name()),
               is_inlined
                   ? "The optimizer inlined the members, but each call still tests which one it has."
                   : "The optimizer did not inline every member here, so calls are checked and their values boxed.",
               "Let each call site serve a few members only, or call through an interface.");
  }

  Recording& recording_;
  Catalog& catalog_;
  const Line& line_;
  const Place place_;
  const MethodId callee_, site_;
  std::vector<Note> notes_;
};

// A line is known by its file, if it has one, so that copies of a class in several loaders add up.
using LineKey = std::pair<const void*, int>;

LineKey key_of(Catalog& catalog, Place place) {
  const MethodRecord& record = catalog[place.method];
  int number = catalog.line_of(place);
  return {record.file != nullptr && number != 0 ? static_cast<const void*>(record.file) : &record, number};
}

using Lines = std::map<std::tuple<Expense, LineKey, MethodId>, Line>;

Lines add_up_lines(Recording& recording) {
  const Profile& profile = recording.profile;
  // Whoever fills the heap brings on its collections.
  double collecting_per_byte =
      static_cast<double>(profile.unrequested_collections) / static_cast<double>(profile.allocated_bytes + 1);
  Lines lines;
  // Backwards, so that a line is known to throw by the time that its allocation of the exception comes.
  for (auto entry = profile.costs.rbegin(); entry != profile.costs.rend(); ++entry) {
    const auto& [blame, cost] = *entry;
    if (blame.owner.method == 0) continue;
    LineKey key = key_of(recording.catalog, blame.owner);
    bool is_thrown = blame.expense == Expense::Allocating && lines.contains({Expense::Throwing, key, 0});
    Expense expense = is_thrown ? Expense::Throwing : blame.expense;
    MethodId callee = expense == Expense::Calling ? blame.callee : 0;
    Line& line = lines.try_emplace({expense, key, callee}, Line{expense, key.second}).first->second;
    auto collecting = static_cast<int64_t>(collecting_per_byte * static_cast<double>(cost.bytes));
    int64_t nanoseconds = cost.nanoseconds + collecting;
    line.nanoseconds += nanoseconds;
    line.collecting += collecting;
    line.bytes += cost.bytes;
    line.by_place[blame.owner] += nanoseconds;
    if (is_thrown) continue;
    line.by_callee[blame.callee] += nanoseconds;
    line.by_site[blame.site.method] += nanoseconds;
  }
  return lines;
}

}  // namespace

std::vector<Finding> find_dear_lines(Recording& recording, Notes& notes, int64_t least_nanoseconds) {
  Lines lines = add_up_lines(recording);
  std::multimap<int64_t, const Lines::value_type*, std::greater<>> dearest;
  for (const auto& entry : lines) {
    if (entry.second.nanoseconds >= least_nanoseconds) dearest.emplace(entry.second.nanoseconds, &entry);
  }
  std::vector<Finding> findings;
  std::set<LineKey> explained;
  std::map<Ownership, size_t> busy_lines;
  for (const auto& [nanoseconds, entry] : dearest) {
    Finding finding = Wording(recording, notes, entry->second).finding();
    // That a line is busy is no news once a dearer finding has said why.
    bool is_new_line = explained.insert(std::get<LineKey>(entry->first)).second;
    if (entry->second.expense != Expense::Computing ||
        (is_new_line && ++busy_lines[finding.ownership] <= kMostBusyLines)) {
      findings.push_back(std::move(finding));
    }
  }
  return findings;
}

}  // namespace ijen::explain
