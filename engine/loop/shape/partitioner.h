// Groups a block's records by the values of their --by columns.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "loop/block.h"
#include "loop/shape/row_cells.h"

namespace cleave::engine {

class Partitioner {
 public:
  Partitioner(const Table& table, bool drops_keys) : table_(table), drops_keys_(drops_keys) {}

  // For each record of the batch, in order.
  void add(const RowCells& cells, const Layout& layout);

  // Moves the records of the block's batch into its deals.
  void deal(io::BufferPool& pool, Block& block);

 private:
  const Table& table_;
  const bool drops_keys_;
  std::string key_;
  // A value may be spelled in several ways, quoted and bare.
  std::unordered_map<std::string, uint32_t> lane_of_spelling_;
  std::unordered_map<std::string, uint32_t> lane_of_folder_;
  std::vector<uint32_t> lane_of_record_;
};

}  // namespace cleave::engine
