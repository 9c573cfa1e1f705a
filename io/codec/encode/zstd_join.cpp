// By RFC 8878 a block can take three things from earlier blocks: their bytes, their entropy tables and their
// last three offsets. The runs here invite each of those, and are then decoded where none of them holds.
#include <zstd.h>
#include <zstd_errors.h>

#include <new>
#include <random>
#include <vector>

#include "encoders.h"

namespace cleave::io {
namespace {

constexpr size_t run_bytes = 400;

// Few letters, so that a table pays.
std::string letters(char first, size_t size_bytes, unsigned seed) {
  std::minstd_rand random(seed);
  std::string text(size_bytes, first);
  for (char& letter : text) letter = static_cast<char>(first + random() % 16);
  return text;
}

// All its matches have this offset.
std::string periodic(char first, size_t period) {
  std::string text(run_bytes / 4, first);
  for (size_t at = 0; at < text.size(); ++at) text[at] = static_cast<char>(first + at % period);
  return text;
}

std::vector<std::string> probe_runs() {
  // The same bytes again, and then other bytes that suit the same table.
  std::vector<std::string> runs = {letters('a', run_bytes, 1), letters('a', run_bytes, 1),
                                   letters('a', run_bytes, 2)};
  // The offsets that a frame starts with, and one that the run before has left.
  for (const size_t period : {1, 4, 8}) runs.push_back(periodic('A', period));
  runs.push_back(periodic('0', 8));
  // Some levels prefer a search to the last offset, unless the search has nothing to find yet.
  runs.push_back('-' + periodic('A', 1));
  return runs;
}

}  // namespace

bool zstd_runs_join(Encoder& encoder) {
  const std::unique_ptr<Envelope> envelope = encoder.envelope();
  std::string frame = envelope->opening();
  std::string raw;
  const auto store = [&](const std::string& run, const Encoded& encoded) {
    envelope->add(run, encoded);
    frame += encoded.bytes();
    raw += run;
  };
  // Stored before each run, it leaves the decoder with other bytes, tables and offsets than the encoder had.
  const std::string spacer =
      letters('!', run_bytes, 3) + periodic('A', 11) + periodic('N', 13) + periodic('a', 17);
  const Encoded encoded_spacer = encoder.encode(spacer);
  for (const std::string& run : probe_runs()) {
    store(spacer, encoded_spacer);
    store(run, encoder.encode(run));
  }
  frame += envelope->closing();

  std::string decoded(raw.size(), 0);
  const size_t size_bytes = ZSTD_decompress(decoded.data(), decoded.size(), frame.data(), frame.size());
  if (ZSTD_getErrorCode(size_bytes) == ZSTD_error_memory_allocation) throw std::bad_alloc();
  return size_bytes == raw.size() && decoded == raw;
}

}  // namespace cleave::io
