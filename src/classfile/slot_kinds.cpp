// In verified code, every load that may read a local's present value expects the same kind. So one backward analysis
// gives both liveness and kinds: a set holds a 3-bit code for each local, zero if dead, and sets merge by OR. The
// stack's kinds come from a forward pass.
#include <algorithm>

#include "classfile/flow.h"
#include "classfile/stack_effect.h"

namespace ijen {
namespace {

constexpr int kCodeBits = 3, kCodesPerWord = 21;
constexpr uint64_t kCodeMask = 7;
constexpr Kind kKindOfCode[] = {Kind::Void,   Kind::Int,       Kind::Float, Kind::Long,
                                Kind::Double, Kind::Reference, Kind::Void,  Kind::Void};
// Straight code is cut into blocks of about this many bytes, which bounds the work of a query.
constexpr int kMaxBlockBytes = 64;
constexpr int kNone = -1;

uint8_t code_of(Kind kind) { return static_cast<int>(kind) - static_cast<int>(Kind::Int) + 1; }

// A load gives its variable a code, and a store gives it zero.
struct Access {
  uint16_t bci;
  uint16_t variable;
  uint8_t code;
};

struct Block {
  int start;
  int first_access;
  int stack = kNone;  // Where the kinds on entry are in `stacks`, once the block is known to be reachable.
  int depth = 0;
  int first_edge = kNone;
};

// Control comes to a block from the end of, or by an exception from anywhere in, the blocks from `first` to `last`.
struct Edge {
  int first, last;
  bool exceptional;
  int next;
};

bool merge(uint64_t* into, const uint64_t* from, size_t words) {
  uint64_t added = 0;
  for (size_t i = 0; i < words; ++i) {
    added |= from[i] & ~into[i];
    into[i] |= from[i];
  }
  return added != 0;
}

}  // namespace

struct SlotKinds::Tables {
  Tables(const ClassFile& class_file, Code method_code) : file(class_file), code(method_code), bytes(code.bytes()) {
    find_blocks();
    std::vector<Edge> edges;
    trace_stacks(edges);
    solve_liveness(edges);
  }

  int block_count() const { return static_cast<int>(blocks.size()) - 1; }
  int block_at(int bci) const {
    auto after =
        std::partition_point(blocks.begin(), blocks.end(), [&](const Block& block) { return block.start <= bci; });
    return static_cast<int>(after - blocks.begin()) - 1;
  }
  uint64_t* live_out(int block) { return sets.data() + 2 * words * block; }
  uint64_t* live_in_handlers(int block) { return live_out(block) + words; }

  void find_blocks() {
    const int size = static_cast<int>(bytes.size());
    std::vector<uint8_t> starts(size + 1);
    // Only locals that the code names are numbered, so sets stay small whatever max_locals claims.
    std::vector<int> variable_of(code.max_locals(), kNone);
    for (int i = 0, count = code.handler_count(); i < count; ++i) {
      Handler row = code.handler(i);
      starts[row.from] = starts[row.to] = starts[row.target] = 1;
    }
    for (int bci = 0, last_cut = -kMaxBlockBytes; bci < size;) {
      Instruction instruction(bytes, bci);
      Bytecode operation = instruction.bytecode();
      if (bci - last_cut >= kMaxBlockBytes) starts[last_cut = bci] = 1;
      if (local_kind(operation) != Kind::Void || operation == Bytecode::iinc) {
        int& variable = variable_of[instruction.local()];
        if (variable == kNone) {
          variable = static_cast<int>(locals.size());
          locals.push_back(instruction.local());
        }
        uint8_t read = is_store(operation) ? 0 : code_of(is_load(operation) ? local_kind(operation) : Kind::Int);
        accesses.push_back({static_cast<uint16_t>(bci), static_cast<uint16_t>(variable), read});
      }
      bci = instruction.next_bci();
      if (!instruction.falls_through()) starts[bci] = 1;
      for_each_target(instruction, [&](int target) { starts[target] = starts[bci] = 1; });
    }
    starts[size] = 1;  // A last, empty block marks the end.
    int access = 0;
    for (int bci = 0; bci <= size; ++bci) {
      if (starts[bci] == 0) continue;
      while (access < std::ssize(accesses) && accesses[access].bci < bci) ++access;
      blocks.push_back({bci, access});
    }
  }

  // Appends the stack before the instruction at `end`, and gives the last instruction passed.
  Instruction run_block(const Block& block, int end, std::vector<Kind>& kinds) const {
    kinds.insert(kinds.end(), stacks.begin() + block.stack, stacks.begin() + block.stack + block.depth);
    Instruction instruction(bytes, block.start);
    for (int bci = block.start; bci < end; bci = instruction.next_bci()) {
      instruction = Instruction(bytes, bci);
      StackEffect effect = stack_effect(file, instruction);
      apply_effect(effect, kinds, effect.result, Kind::Void);
    }
    return instruction;
  }

  // A stack map may call a slot `top`, which nothing can pop; paths may then bring different kinds to it.
  bool forget_disagreements(const Block& block, const std::vector<Kind>& arriving) {
    bool changed = false;
    for (int i = 0; i < block.depth; ++i) {
      Kind& known = stacks[block.stack + i];
      if (known == Kind::Void || known == arriving[i]) continue;
      known = Kind::Void;
      changed = true;
    }
    return changed;
  }

  void trace_stacks(std::vector<Edge>& edges) {
    std::vector<int> pending;
    std::vector<Kind> stack;
    auto enter = [&](int index, Edge edge) {
      Block& block = blocks[index];
      edge.next = block.first_edge;
      block.first_edge = static_cast<int>(edges.size());
      edges.push_back(edge);
      if (block.stack != kNone) {
        if (forget_disagreements(block, stack)) pending.push_back(index);
        return;
      }
      block.stack = static_cast<int>(stacks.size());
      block.depth = static_cast<int>(stack.size());
      stacks.insert(stacks.end(), stack.begin(), stack.end());
      pending.push_back(index);
    };
    auto drain = [&] {
      while (!pending.empty()) {
        int index = pending.back();
        pending.pop_back();
        stack.clear();
        Instruction last = run_block(blocks[index], blocks[index + 1].start, stack);
        for_each_target(last, [&](int target) { enter(block_at(target), {index, index, false}); });
        if (last.falls_through()) enter(index + 1, {index, index, false});
      }
    };
    blocks[0].stack = 0;
    pending.push_back(0);
    drain();
    if (code.handler_count() == 0) return;
    // Type inference does not verify a handler that nothing reaches, so such a one must not be run here.
    std::vector<Handler> waiting(code.handler_count());
    for (size_t i = 0; i < waiting.size(); ++i) waiting[i] = code.handler(i);
    auto enter_if_reachable = [&](const Handler& row) {
      Edge edge{block_at(row.from), block_at(row.to - 1), true};
      auto is_reachable = [](const Block& block) { return block.stack != kNone; };
      if (std::none_of(&blocks[edge.first], &blocks[edge.last + 1], is_reachable)) return false;
      stack.assign(1, Kind::Reference);
      enter(block_at(row.target), edge);
      drain();
      return true;
    };
    while (std::erase_if(waiting, enter_if_reachable) != 0) {
    }
  }

  // Fills `live` with the set before the instruction at `bci`.
  void live_before(int block, int bci, uint64_t* live) {
    std::copy_n(live_out(block), words, live);
    for (int i = blocks[block + 1].first_access - 1; i >= blocks[block].first_access && accesses[i].bci >= bci; --i) {
      uint64_t& word = live[accesses[i].variable / kCodesPerWord];
      int shift = accesses[i].variable % kCodesPerWord * kCodeBits;
      word = (word & ~(kCodeMask << shift)) | uint64_t{accesses[i].code} << shift;
    }
    merge(live, live_in_handlers(block), words);
  }

  void solve_liveness(const std::vector<Edge>& edges) {
    words = (locals.size() + kCodesPerWord - 1) / kCodesPerWord;
    if (words == 0) return;
    sets.resize(2 * words * block_count());
    std::vector<uint64_t> live_in(words * (block_count() + 1));
    uint64_t* scratch = &live_in[words * block_count()];
    // A heap gives the last block first, which is the order in which liveness travels.
    std::vector<int> pending;
    std::vector<uint8_t> is_pending(block_count());
    auto schedule = [&](int block) {
      if (is_pending[block] != 0 || blocks[block].stack == kNone) return;
      is_pending[block] = 1;
      pending.push_back(block);
      std::push_heap(pending.begin(), pending.end());
    };
    for (int block = block_count() - 1; block >= 0; --block) schedule(block);
    while (!pending.empty()) {
      std::pop_heap(pending.begin(), pending.end());
      int block = pending.back();
      pending.pop_back();
      is_pending[block] = 0;
      live_before(block, blocks[block].start, scratch);
      if (!merge(&live_in[words * block], scratch, words)) continue;
      for (int next = blocks[block].first_edge; next != kNone; next = edges[next].next) {
        const Edge& edge = edges[next];
        for (int source = edge.first; source <= edge.last; ++source) {
          if (merge(edge.exceptional ? live_in_handlers(source) : live_out(source), scratch, words)) schedule(source);
        }
      }
    }
  }

  const ClassFile& file;
  Code code;
  Bytes bytes;
  std::vector<Block> blocks;
  std::vector<Access> accesses;
  std::vector<uint16_t> locals;  // Of each variable.
  std::vector<Kind> stacks;
  size_t words = 0;  // In one set.
  std::vector<uint64_t> sets;
};

SlotKinds::SlotKinds(const ClassFile& file, Code code) : tables_(std::make_unique<Tables>(file, code)) {}
SlotKinds::~SlotKinds() = default;

std::vector<Kind> SlotKinds::at(int bci) const {
  Tables& tables = *tables_;
  std::vector<Kind> kinds;
  kinds.reserve(tables.code.max_locals() + tables.code.max_stack());
  kinds.resize(tables.code.max_locals(), Kind::Void);
  int block = tables.block_at(bci);
  uint64_t few[4];
  std::vector<uint64_t> many(tables.words > std::size(few) ? tables.words : 0);
  uint64_t* live = many.empty() ? few : many.data();
  tables.live_before(block, bci, live);
  for (size_t variable = 0; variable < tables.locals.size(); ++variable) {
    uint64_t code = live[variable / kCodesPerWord] >> (variable % kCodesPerWord * kCodeBits) & kCodeMask;
    kinds[tables.locals[variable]] = kKindOfCode[code];
  }
  tables.run_block(tables.blocks[block], bci, kinds);
  return kinds;
}

}  // namespace ijen
