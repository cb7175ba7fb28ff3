#pragma once

#include <algorithm>
#include <span>

#include "base/arena.h"

namespace ijen::ir {

// The loops of any flow graph, reducible or not. A header is the target of an edge from its own descendant in a
// depth-first search, and its loop is those descendants that can reach it. A Vertex has `successors`, `predecessors`
// and an `id` below `count`.
template <class Vertex>
class LoopForest {
 public:
  LoopForest(Arena& arena, Vertex* entry, size_t count) : order_(arena), marks_(arena.make_array<Mark>(count)) {
    ArenaVector<Vertex*> preorder = search(arena, entry);
    ArenaVector<Vertex*> work(arena);
    for (Vertex* vertex : preorder) collect_loop(vertex, work);
  }

  // Of the reachable vertices. Among a vertex's successors, the last tends to come first.
  std::span<Vertex*> reverse_postorder() const { return order_.span(); }
  bool is_reachable(const Vertex* vertex) const { return marks_[vertex->id].first != 0; }
  bool is_header(const Vertex* vertex) const { return header_of(vertex) == vertex; }
  // Of the innermost loop that holds the vertex, or null.
  Vertex* header_of(const Vertex* vertex) const { return marks_[vertex->id].header; }
  Vertex* outer_header(const Vertex* header) const { return marks_[header->id].outer_header; }

 private:
  struct Mark {
    uint32_t first = 0, last = 0;  // The preorder numbers of its descendants, itself included.
    uint32_t next_successor = 0;
    Vertex* header = nullptr;
    Vertex* outer_header = nullptr;
  };

  ArenaVector<Vertex*> search(Arena& arena, Vertex* entry) {
    ArenaVector<Vertex*> preorder(arena);
    ArenaVector<Vertex*> path(arena);
    preorder.reserve(marks_.size());
    order_.reserve(marks_.size());
    auto descend = [&](Vertex* vertex) {
      preorder.push_back(vertex);
      marks_[vertex->id].first = preorder.size();
      path.push_back(vertex);
    };
    for (descend(entry); !path.empty();) {
      Vertex* vertex = path.back();
      Mark& mark = marks_[vertex->id];
      if (mark.next_successor == vertex->successors.size()) {
        mark.last = preorder.size();
        order_.push_back(path.pop_back());
      } else if (Vertex* next = vertex->successors[mark.next_successor++]; !is_reachable(next)) {
        descend(next);
      }
    }
    std::reverse(order_.begin(), order_.end());
    return preorder;
  }

  // Outer loops are collected first, so inner ones overwrite their marks.
  void collect_loop(Vertex* header, ArenaVector<Vertex*>& work) {
    Mark& top = marks_[header->id];
    top.outer_header = top.header;
    for (work.push_back(header); !work.empty();) {
      for (Vertex* source : work.pop_back()->predecessors) {
        Mark& mark = marks_[source->id];
        if (mark.first < top.first || mark.first > top.last) continue;
        top.header = header;
        if (std::exchange(mark.header, header) != header) work.push_back(source);
      }
    }
  }

  ArenaVector<Vertex*> order_;
  std::span<Mark> marks_;
};

}  // namespace ijen::ir
