#include "table/inputs/natural_order.h"

#include <algorithm>
#include <string>
#include <utility>

#include "formats/characters.h"

namespace cleave::engine {
namespace {

// Its length comes first, so that bytes compare as the numbers do.
void append_number(std::string& key, std::string_view digits) {
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  key += '0';
  key.append(digits.size() / 255, '\xFF');
  key += static_cast<char>(digits.size() % 255);
  key += digits;
}

// Bytes that sort as the paths should.
void append_natural_key(std::string& key, std::string_view path) {
  for (auto at = path.begin(); at != path.end();) {
    if (is_digit(*at)) {
      const auto end = std::find_if_not(at, path.end(), is_digit);
      append_number(key, {at, end});
      at = end;
    } else {
      key += *at == '/' ? '\0' : *at;
      ++at;
    }
  }
}

struct Rank {
  uint64_t lead = 0;
  size_t file = 0;
};

uint64_t leading_bytes(std::string_view key) {
  uint64_t lead = 0;
  for (size_t at = 0; at < sizeof lead; ++at) {
    lead = lead << 8U | (at < key.size() ? static_cast<unsigned char>(key[at]) : 0U);
  }
  return lead;
}

// In place, since a second list would cost its page faults. Walking each cycle first lets the entries be
// prefetched.
void permute(std::vector<io::Entry>& files, std::vector<Rank>& order) {
  constexpr size_t ahead = 8;
  std::vector<size_t> cycle;
  for (size_t start = 0; start < order.size(); ++start) {
    if (order[start].file == start) continue;
    cycle.clear();
    for (size_t at = start; order[at].file != at; at = std::exchange(order[at].file, at)) cycle.push_back(at);
    io::Entry first = std::move(files[start]);
    for (size_t step = 0; step + 1 < cycle.size(); ++step) {
      const io::Entry& later = files[cycle[std::min(step + ahead, cycle.size() - 1)]];
      __builtin_prefetch(&later.path);
      __builtin_prefetch(&later.pipe);
      __builtin_prefetch(&later.resume_offset);
      files[cycle[step]] = std::move(files[cycle[step + 1]]);
    }
    files[cycle.back()] = std::move(first);
  }
}

}  // namespace

bool naturally_before(std::string_view left, std::string_view right) {
  std::string left_key;
  std::string right_key;
  append_natural_key(left_key, left);
  append_natural_key(right_key, right);
  return left_key != right_key ? left_key < right_key : left < right;
}

void sort_naturally(std::vector<io::Entry>& files, size_t common_bytes) {
  std::string keys;
  std::vector<size_t> starts = {0};
  starts.reserve(files.size() + 1);
  for (const io::Entry& file : files) {
    append_natural_key(keys, std::string_view(file.path).substr(common_bytes));
    starts.push_back(keys.size());
  }
  const auto key_of = [&](size_t file) {
    return std::string_view(keys.data() + starts[file], starts[file + 1] - starts[file]);
  };
  size_t shared_bytes = keys.size();
  for (size_t file = 0; file < files.size(); ++file) {
    const std::string_view shared = key_of(0).substr(0, shared_bytes);
    shared_bytes = static_cast<size_t>(std::ranges::mismatch(shared, key_of(file)).in1 - shared.begin());
  }
  // Entries are slow to move and keys slow to reach, so the sort moves each file's number with the first
  // bytes that tell keys apart. Only leading zeros make a tie.
  std::vector<Rank> order(files.size());
  for (size_t file = 0; file < files.size(); ++file)
    order[file] = {leading_bytes(key_of(file).substr(shared_bytes)), file};
  std::ranges::sort(order, [&](const Rank& a, const Rank& b) {
    if (a.lead != b.lead) return a.lead < b.lead;
    const int difference = key_of(a.file).compare(key_of(b.file));
    return difference != 0 ? difference < 0 : files[a.file].path < files[b.file].path;
  });
  permute(files, order);
}

}  // namespace cleave::engine
