// Every kernel, on a text cut into pieces anywhere, against one pass of the scalar reference.
#include "fuzz/target.h"
#include "simd/bits.h"

namespace cleave::fuzz {
namespace {

using namespace std::string_literals;

struct Seen {
  std::vector<size_t> ends;
  std::vector<size_t> delimiters;
  simd::Summary summary;
  simd::State state;

  bool operator==(const Seen&) const = default;
};

void add_positions(std::vector<size_t>& positions, const std::vector<uint64_t>& bits, size_t offset) {
  for (size_t at = 0; (at = simd::first_bit(bits.data(), at, bits.size() * 64)) != simd::nowhere; ++at) {
    positions.push_back(offset + at);
  }
}

Seen scan(const simd::Kernel& kernel, const simd::Dialect& dialect, std::string_view text,
          const std::vector<size_t>& cuts, bool wants_delimiters) {
  Seen seen;
  size_t begin = 0;
  for (const size_t end : cuts) {
    // Each has an allocation of its exact size, so that the sanitizer sees a step past it.
    const std::vector<char> piece(text.begin() + begin, text.begin() + end);
    std::vector<uint64_t> ends((piece.size() + 63) / 64, UINT64_MAX);
    std::vector<uint64_t> delimiters(wants_delimiters ? ends.size() : 0, UINT64_MAX);
    const simd::Summary summary = kernel.scan(dialect, seen.state, {piece.data(), piece.size()}, ends.data(),
                                              wants_delimiters ? delimiters.data() : nullptr);
    seen.summary.add(summary, begin);
    add_positions(seen.ends, ends, begin);
    add_positions(seen.delimiters, delimiters, begin);
    begin = end;
  }
  return seen;
}

void run(Bytes bytes) {
  constexpr std::optional<char> none;
  simd::Dialect dialect{.delimiter = bytes.one_of<std::optional<char>>({',', none, ' ', '\0', '\\'}),
                        .quote = bytes.one_of<std::optional<char>>({'"', none, '\xff', ','}),
                        .escape = bytes.one_of<std::optional<char>>({none, '\\', '"', ','}),
                        .terminator = bytes.one_of({'\n', '\n', '\0', '\r'}),
                        .cr_ends_records = bytes.number() % 2 == 1};
  const unsigned choices = bytes.number();
  const bool wants_delimiters = choices % 2 == 0;
  dialect.escapes_only_in_quotes = (choices & 2U) != 0;
  if ((choices & 4U) != 0) dialect.delimiter = simd::Delimiter((choices & 8U) != 0 ? "||" : "~|~");
  // Kernels work in stripes, whose size divides 8192. Plain text in front brings the rest to such an edge.
  const size_t lead_bytes = bytes.number() == 0xff ? 8192 - bytes.number() : 0;
  std::vector<size_t> cuts = {bytes.number(), bytes.number() * size_t{3}, bytes.number() * size_t{17}};
  const std::string text = std::string(lead_bytes, 'a').append(bytes.rest());
  for (size_t& cut : cuts) cut = text.size() - std::min(cut, text.size());
  cuts.push_back(text.size());
  std::sort(cuts.begin(), cuts.end());

  const Seen expected = scan(simd::kernels().back(), dialect, text, {text.size()}, wants_delimiters);
  require(expected.summary.records == expected.ends.size(), "the count is that of the ends");
  for (const simd::Kernel& kernel : simd::kernels()) {
    require(scan(kernel, dialect, text, cuts, wants_delimiters) == expected,
            "a kernel sees what the reference does, wherever the text is cut");
  }
}

}  // namespace

Target scanner() {
  const std::string text =
      "id,\"a\nb\",5\" disk\r\n\n \"x\"\"y\" ,\"\\\"z\",\\\n\r\"p\nq\"r,\"\"\r\r\nsay \"hi\",\"a long field, "
      "long enough to reach from one word of a mask into the next\"\n";
  return {"scanner",
          run,
          {"\0\0\0\0\0\0\0\0\0\0"s + text, "\0\0\1\0\0\1\0\7\x15\3"s + text, "\0\0\0\0\1\0\0\x40\1\2"s + text,
           "\0\0\1\0\0\6\0\7\1\2"s + "a~|~\"b\n\"~|~|~c\\\n\"\\\"\"~|x\n",
           "\2\0\0\0\0\0\xff\x20\0\0\0"s + text, "\1\1\0\2\0\0\0\0\0\0a\0\0b"s}};
}

}  // namespace cleave::fuzz
