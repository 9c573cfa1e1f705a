#include "loop/shape/partitioner.h"

#include <cstring>
#include <numeric>

#include "io/text.h"
#include "table/folder_columns.h"

namespace cleave::engine {

void Partitioner::add(const RowCells& cells, const Layout& layout) {
  key_.clear();
  for (const size_t index : layout.cell_of_key) {
    const std::string_view cell = cells.cell(index);
    const size_t size = cell.size();
    key_.append(reinterpret_cast<const char*>(&size), sizeof size).append(cell);
  }
  const auto [spelling, is_new] = lane_of_spelling_.try_emplace(key_);
  if (is_new) {
    std::string folder;
    for (size_t key = 0; key < layout.cell_of_key.size(); ++key) {
      const std::string value = cells.value(layout.cell_of_key[key]);
      const std::string step = partition_folder(table_.key_names()[key], value);
      if (drops_keys_ && !value.empty() &&
          (value == empty_partition_value || io::percent_decode(step.substr(step.find('=') + 1)) != value)) {
        throw Error(Code::limit, "",
                    "the name of a folder cannot hold this value of " + table_.key_names()[key] +
                        ", so it would be lost",
                    "leave out --drop-key");
      }
      folder = io::join_path(folder, step);
    }
    spelling->second = lane_of_folder_.try_emplace(std::move(folder), lane_of_folder_.size()).first->second;
  }
  lane_of_record_.push_back(spelling->second);
}

void Partitioner::deal(io::BufferPool& pool, Block& block) {
  const Records records = block.batch.records;
  const auto for_each_record = [&](auto take) {
    size_t begin = records.begin;
    for (const uint32_t lane : lane_of_record_) {
      const size_t end = records.boundary_after(begin);
      take(lane, block.text.bytes(begin, end));
      begin = end;
    }
  };
  std::vector<size_t> starts(lane_of_folder_.size() + 1);
  for_each_record([&](uint32_t lane, std::string_view record) { starts[lane + 1] += record.size(); });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  Text dealt(pool, records.size_bytes());
  block.deals.resize(lane_of_folder_.size());
  for (const auto& [folder, lane] : lane_of_folder_)
    block.deals[lane] = {folder, dealt.bytes(starts[lane], starts[lane + 1])};
  for_each_record([&](uint32_t lane, std::string_view record) {
    std::memcpy(dealt.data() + starts[lane], record.data(), record.size());
    starts[lane] += record.size();
  });
  block.text = std::move(dealt);
  block.batch.records = {.count = records.count};
}

}  // namespace cleave::engine
