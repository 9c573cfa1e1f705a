// The first steps: which bytes a block gets, and reading them.
#pragma once

#include <exception>
#include <optional>

#include "formats/cursor.h"
#include "loop/loop.h"

namespace cleave::engine {

// Blocks are filled to one size from the inputs' rows, however their source delivers them, so that the
// output never depends on the back end or on timing.
class BlockReader {
 public:
  BlockReader(Run& run, const Task& task, unsigned threads_ahead, const std::stop_token& abandoned);

  bool claim(Block& block);

 private:
  bool open_next_input();
  void remark_on(const Layout& layout, size_t input) const;
  void take_span(Block& block);
  double stored_position() const;

  Run& run_;
  const Task& task_;
  const size_t block_bytes_;
  const bool sizes_known_;
  const bool eager_;  // a raw pipe's bytes go on as they come, in blocks of any size
  Cursor cursor_;
  std::optional<Span> next_span_;  // of the input that the cursor stands in
  double stored_before_ = 0;       // in the task's earlier inputs
  size_t inputs_opened_ = 0;
  std::exception_ptr deferred_error_;
};

// Null for an input that can be read only from its start: one that is decoded, or whose records end in CR.
std::shared_ptr<const Layout> enterable_layout(Run& run, const Table& table, size_t input);
// The same, for an input that is known to have one.
std::shared_ptr<const Layout> layout_inside(Run& run, const Table& table, size_t input);

void read(Run& run, const Table& table, Block& block);

}  // namespace cleave::engine
