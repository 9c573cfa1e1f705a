// Compressed bytes that are cut into runs, against one decoder that is given them all.
#include "codec/decode/decoder.h"
#include "fuzz/target.h"
#include "io/codec.h"
#include "io/codec/memory_source.h"

namespace cleave::fuzz {
namespace {

using namespace std::string_literals;

const std::string empty_member = "\x1F\x8B\x08\x04\0\0\0\0\0\xFF\x06\0BC\x02\0\x1B\0\x03\0\0\0\0\0\0\0\0\0"s;
// The first run ends at the first boundary after this many bytes.
constexpr size_t run_bytes = 256 * io::KiB;
constexpr size_t most_text_bytes = 16 * io::MiB;

std::string two_bytes(size_t value) { return {static_cast<char>(value), static_cast<char>(value >> 8U)}; }

// Whole frames of `size_bytes` in all, which hold no text.
std::string padding(bool is_gzip, size_t size_bytes) {
  if (!is_gzip) {
    return "\x50\x2A\x4D\x18" + two_bytes(size_bytes - 8) + two_bytes((size_bytes - 8) >> 16U) +
           std::string(size_bytes - 8, 'x');
  }
  std::string members;
  for (size_t left = 5; left > 0; --left) {
    const size_t member_bytes = (size_bytes - members.size()) / left;
    const size_t extra_bytes = member_bytes - empty_member.size();
    std::string member = empty_member;
    member.replace(10, 2, two_bytes(6 + extra_bytes)).replace(16, 2, two_bytes(member_bytes - 1));
    members += member.insert(18, extra_bytes, 'x');
  }
  return members;
}

// Each returns nothing for a stream that is refused, or that is a bomb.
std::optional<std::string> decode_whole(io::DecoderFactory& decoders, std::string_view in) {
  const std::string path = "input";
  const std::unique_ptr<io::Decoder> decoder = decoders.open(in.substr(0, io::mark_bytes), path, 0);
  std::string text;
  std::string buffer(io::least_room_bytes, 0);
  std::span<char> room;
  while (!in.empty() || room.empty()) {
    room = buffer;
    decoder->decode(in, room);
    text.append(buffer, 0, buffer.size() - room.size());
    if (text.size() > most_text_bytes) return std::nullopt;
  }
  decoder->finish(room);
  return text;
}

std::optional<std::string> decode_in_runs(const test::Stored& stored, unsigned threads) {
  io::Context context({});
  const io::Entry entry{.path = "input"};
  test::Usage usage;
  const auto source =
      io::decode(context, std::span(&entry, 1), std::make_unique<test::MemorySource>(stored, usage),
                 {.threads_ahead = threads});
  std::string text;
  while (const std::optional<io::Extent> extent = source->next()) {
    text.append(extent->bytes.get(), extent->size_bytes);
    if (text.size() > most_text_bytes) return std::nullopt;
  }
  return text;
}

template <class Decode>
std::optional<std::string> unless_damaged(Decode decode) {
  try {
    return decode();
  } catch (const Error& error) {
    if (error.code() != Code::bad_data && error.code() != Code::limit) throw;
    return std::nullopt;
  }
}

void run(Bytes bytes) {
  const uint8_t choices = bytes.number();
  const bool is_gzip = (choices & 1U) != 0;
  const size_t lead_bytes = run_bytes - bytes.number();
  const test::Stored stored{.inputs = {padding(is_gzip, lead_bytes).append(bytes.rest())},
                            .extent_bytes = (choices & 2U) != 0 ? run_bytes + choices / 8 : io::MiB};
  const auto decoders = is_gzip ? io::gzip_decoders() : io::zstd_decoders();
  const auto whole = unless_damaged([&] { return decode_whole(*decoders, stored.inputs.front()); });
  // Text with a BOM would be converted as well.
  if (whole && io::text_decoders("")->recognises(whole->substr(0, io::mark_bytes))) return;
  require(unless_damaged([&] { return decode_in_runs(stored, choices & 4U); }) == whole,
          "runs give what one decoder gives");
}

}  // namespace

Target frames() {
  const std::string member =
      "\x1F\x8B\x08\x04\0\0\0\0\0\xFF\x06\0BC\x02\0\x20\0\x01\x02\0\xFD\xFF"
      "a\n\x07\xA1\xEA\xDD\x02\0\0\0"s;
  const std::string raw_frame = "\x28\xB5\x2F\xFD\x20\x02\x11\0\0a\n"s;
  const std::string two_block_frame = "\x28\xB5\x2F\xFD\0\0\x2A\0\0x\x09\0\0\n"s;
  return {"frames",
          run,
          {"\x01\x10" + member + member + empty_member, "\x07\x30" + member + empty_member + member + member,
           "\x00\x05"s + raw_frame + two_block_frame + raw_frame,
           "\x06\x14" + two_block_frame + padding(false, 12) + raw_frame + two_block_frame}};
}

}  // namespace cleave::fuzz
