#include "table/inputs/natural_order.h"

#include <algorithm>
#include <functional>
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

void sort_naturally(std::vector<io::Entry>& files, size_t common_bytes, io::Context* context) {
  if (files.empty()) return;
  const io::Timed timed(context != nullptr ? context->profile() : nullptr, {"sort names", true});
  constexpr size_t batch_files = 4096;
  const size_t batches = (files.size() + batch_files - 1) / batch_files;
  const auto for_each_batch = [&](const std::function<void(size_t batch, size_t first, size_t end)>& work) {
    const auto run = [&](size_t batch) {
      work(batch, batch * batch_files, std::min(files.size(), (batch + 1) * batch_files));
    };
    if (context != nullptr)
      return context->cpu_pool().for_each("sort keys", batches, context->settings().threads, run);
    for (size_t batch = 0; batch < batches; ++batch) run(batch);
  };

  std::string first_key;
  append_natural_key(first_key, std::string_view(files.front().path).substr(common_bytes));
  std::vector<std::string> keys(batches);
  std::vector<size_t> key_ends(files.size());
  std::vector<size_t> shared_in_batch(batches);
  const auto key_of = [&](size_t file) {
    const size_t begin = file % batch_files == 0 ? 0 : key_ends[file - 1];
    return std::string_view(keys[file / batch_files].data() + begin, key_ends[file] - begin);
  };
  for_each_batch([&](size_t batch, size_t first, size_t end) {
    std::string batch_keys;
    std::string_view shared = first_key;
    for (size_t file = first; file < end; ++file) {
      const size_t begin = batch_keys.size();
      append_natural_key(batch_keys, std::string_view(files[file].path).substr(common_bytes));
      key_ends[file] = batch_keys.size();
      shared = {shared.begin(),
                std::ranges::mismatch(shared, std::string_view(batch_keys).substr(begin)).in1};
    }
    keys[batch] = std::move(batch_keys);
    shared_in_batch[batch] = shared.size();
  });
  const size_t shared_bytes = std::ranges::min(shared_in_batch);
  // Entries are slow to move and keys slow to reach, so the sort moves each file's number with the first
  // bytes that tell keys apart. Only leading zeros make a tie.
  std::vector<Rank> order(files.size());
  for_each_batch([&](size_t /*batch*/, size_t first, size_t end) {
    for (size_t file = first; file < end; ++file)
      order[file] = {leading_bytes(key_of(file).substr(shared_bytes)), file};
  });
  std::ranges::sort(order, [&](const Rank& a, const Rank& b) {
    if (a.lead != b.lead) return a.lead < b.lead;
    const int difference = key_of(a.file).compare(key_of(b.file));
    return difference != 0 ? difference < 0 : files[a.file].path < files[b.file].path;
  });
  permute(files, order);
}

}  // namespace cleave::engine
