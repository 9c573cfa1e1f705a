// Groups a block's records by the values of their --by columns.
#pragma once

#include <array>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "loop/block.h"
#include "loop/shape/row_cells.h"

namespace cleave::engine {

// Where one record of a batch goes.
struct Route {
  static constexpr uint32_t nowhere = UINT32_MAX;
  size_t size_bytes = 0;
  uint32_t partition = nowhere;
};

// Moves the batch's records into the block's partitions, which are there and empty. Each record has a route.
void scatter(io::BufferPool& pool, std::span<const Route> routes, Block& block);

class Partitioner {
 public:
  Partitioner(const Table& table, bool drops_keys, Block& block)
      : table_(table), drops_keys_(drops_keys), block_(block) {}

  // For each record of the batch, in order.
  void add(const RowCells& cells, const Layout& layout, size_t size_bytes);
  void finish(io::BufferPool& pool) { scatter(pool, routes_, block_); }

 private:
  // A short text is held whole in two words, which are quicker to compare. A long one has its hash there.
  using Key = std::array<uint64_t, 2>;

  // A value may be spelled in several ways, quoted and bare.
  struct Spelling {
    Key key{};
    uint32_t partition = Route::nowhere;
    uint32_t long_text = 0;  // its place in `long_texts_`
  };

  static Key key_of(std::string_view text);
  std::string_view spelling_of(const RowCells& cells, const Layout& layout);
  Spelling& slot_for(const Key& key, std::string_view text);
  void make_room();
  uint32_t partition_for(const RowCells& cells, const Layout& layout);

  const Table& table_;
  const bool drops_keys_;
  Block& block_;
  std::string joined_keys_;
  // Open addressing, since this is looked up for every record.
  std::vector<Spelling> spellings_;
  size_t spelling_count_ = 0;
  std::vector<std::string> long_texts_ = {""};
  std::unordered_map<std::string, uint32_t> partition_of_folder_;
  std::vector<Route> routes_;
};

}  // namespace cleave::engine
