#include "job/balance.h"

#include <algorithm>
#include <cmath>

#include "loop/loop.h"

namespace cleave::engine {

std::vector<Share> share_out(std::span<const io::Entry> inputs, uint64_t parts) {
  const auto total = static_cast<double>(total_size(inputs));
  const double mean = total / static_cast<double>(parts);
  const auto comes_out_even = [&](double bytes, uint64_t count) {
    return count > 0 && std::abs(bytes / static_cast<double>(count) - mean) <= 0.02 * mean;
  };
  std::vector<Share> shares = {{}};
  double before_share = 0;
  double before_input = 0;
  for (size_t input = 1; input < inputs.size(); ++input) {
    before_input += static_cast<double>(inputs[input - 1].size_bytes);
    const auto part = static_cast<uint64_t>(std::llround(before_input / mean));
    Share& share = shares.back();
    if (comes_out_even(before_input - before_share, part - share.first_part) &&
        comes_out_even(total - before_input, parts - part)) {
      share.end_input = input;
      share.parts = part - share.first_part;
      shares.push_back({.first_input = input, .first_part = part});
      before_share = before_input;
    }
  }
  shares.back().end_input = inputs.size();
  shares.back().parts = parts - shares.back().first_part;
  return shares;
}

Amount total_of(std::span<const WrittenPart> parts) {
  Amount total;
  for (const WrittenPart& part : parts) total += part.amount;
  return total;
}

Amount measure_table(Run& run, const Table& table) {
  Amount total;
  const auto add = [&](Block& block) { total += amount_of(block.batch.records); };
  const Task task = whole_table(table);
  run_loop(run, std::span(&task, 1), [&](size_t) { return Consumer{{{{"sum up", in_order}, add}}}; });
  return total;
}

bool is_even(std::span<const WrittenPart> parts, uint64_t wanted, bool from_compressed, Leeway leeway) {
  const Amount total = total_of(parts);
  if (parts.size() != std::clamp<uint64_t>(total.rows, 1, wanted)) return false;
  if (total.rows != 0 && parts.front().amount.rows == 0) return false;
  // Unevenly compressible input is promised only the count, and a second pass over much of it is dear.
  constexpr uint64_t cheap_to_repeat_bytes = 256 * io::MiB;
  if (from_compressed && total.bytes > cheap_to_repeat_bytes) return true;
  const double mean = static_cast<double>(total.bytes) / static_cast<double>(parts.size());
  const uint64_t record_bytes =
      std::ranges::max(parts, {}, &WrittenPart::last_record_bytes).last_record_bytes;
  const double allowed =
      (from_compressed ? 0.08 : leeway.fraction) * mean + leeway.records * static_cast<double>(record_bytes);
  return std::ranges::all_of(parts, [&](const WrittenPart& part) {
    return std::abs(static_cast<double>(part.amount.bytes) - mean) <= allowed;
  });
}

}  // namespace cleave::engine
