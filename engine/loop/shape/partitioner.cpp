#include "loop/shape/partitioner.h"

#include <xxhash.h>

#include <bit>
#include <cstring>
#include <utility>

#include "io/text.h"
#include "table/folder_columns.h"

namespace cleave::engine {

void scatter(io::BufferPool& pool, std::span<const Route> routes, Block& block) {
  const Records batch = block.batch.records;
  Text text(pool, batch.size_bytes());
  text.clear_ends(0, text.capacity());
  std::vector<Amount> amounts(block.partitions.size());
  for (const Route& route : routes) {
    if (route.partition != Route::nowhere) amounts[route.partition] += {1, route.size_bytes};
  }
  std::vector<size_t> next(amounts.size());
  for (size_t at = 0, begin = 0; at < amounts.size(); begin += amounts[at++].bytes) {
    block.partitions[at].records = text.records(begin, begin + amounts[at].bytes, amounts[at].rows);
    next[at] = begin;
  }
  const char* from = batch.bytes().data();
  for (const Route& route : routes) {
    if (route.partition != Route::nowhere) {
      size_t& to = next[route.partition];
      std::memcpy(text.data() + to, from, route.size_bytes);
      to += route.size_bytes;
      simd::set_bit(text.ends(), to - 1);
    }
    from += route.size_bytes;
  }
  block.text = std::move(text);
  block.batch = {.records = {.count = batch.count}};
}

void Partitioner::add(const RowCells& cells, const Layout& layout, size_t size_bytes) {
  if (spelling_count_ * 4 >= spellings_.size()) make_room();
  const std::string_view text = spelling_of(cells, layout);
  const Key key = key_of(text);
  Spelling& spelling = slot_for(key, text);
  if (spelling.partition == Route::nowhere) {
    spelling = {key, partition_for(cells, layout)};
    if (text.size() >= sizeof key) {
      spelling.long_text = static_cast<uint32_t>(long_texts_.size());
      long_texts_.emplace_back(text);
    }
    ++spelling_count_;
  }
  routes_.push_back({size_bytes, spelling.partition});
}

// `text` has slack after it.
Partitioner::Key Partitioner::key_of(std::string_view text) {
  static_assert(std::endian::native == std::endian::little);
  if (text.size() >= sizeof(Key)) return {XXH3_64bits(text.data(), text.size()), UINT64_MAX};
  Key key;
  std::memcpy(key.data(), text.data(), sizeof key);
  const uint64_t mask = (uint64_t{1} << text.size() % 8 * 8) - 1;
  const bool is_one_word = text.size() < 8;
  return {is_one_word ? key[0] & mask : key[0], (is_one_word ? 0 : key[1] & mask) | text.size() << 56U};
}

std::string_view Partitioner::spelling_of(const RowCells& cells, const Layout& layout) {
  if (layout.cell_of_key.size() == 1) return cells.cell(layout.cell_of_key[0]);
  joined_keys_.clear();
  for (const size_t index : layout.cell_of_key) {
    const std::string_view cell = cells.cell(index);
    const size_t size = cell.size();
    joined_keys_.append(reinterpret_cast<const char*>(&size), sizeof size).append(cell);
  }
  const size_t size = joined_keys_.size();
  return std::string_view(joined_keys_.append(sizeof(Key), '\0')).substr(0, size);
}

Partitioner::Spelling& Partitioner::slot_for(const Key& key, std::string_view text) {
  constexpr uint64_t golden_ratio = 0x9E3779B97F4A7C15;
  const uint64_t hash = (key[0] ^ std::rotl(key[1] * golden_ratio, 32)) * golden_ratio;
  for (size_t at = hash >> (std::countl_zero(spellings_.size()) + 1);; ++at) {
    Spelling& slot = spellings_[at & (spellings_.size() - 1)];
    const bool has_key = slot.key[0] == key[0] && slot.key[1] == key[1];
    if ((has_key && (slot.long_text == 0 || long_texts_[slot.long_text] == text)) ||
        slot.partition == Route::nowhere)
      return slot;
  }
}

void Partitioner::make_room() {
  routes_.reserve(block_.batch.records.count);
  std::vector<Spelling> old(std::max<size_t>(1024, 4 * spellings_.size()));
  old.swap(spellings_);
  for (const Spelling& spelling : old) {
    if (spelling.partition != Route::nowhere)
      slot_for(spelling.key, long_texts_[spelling.long_text]) = spelling;
  }
}

uint32_t Partitioner::partition_for(const RowCells& cells, const Layout& layout) {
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
  const auto [known, is_new] = partition_of_folder_.try_emplace(folder, block_.partitions.size());
  if (is_new) block_.partitions.push_back({std::move(folder)});
  return known->second;
}

}  // namespace cleave::engine
