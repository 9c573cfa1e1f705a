// Converts text to UTF-8 with iconv.
#include <iconv.h>
#include <strings.h>

#include <cctype>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <system_error>
#include <utility>

#include "cleave/error.hpp"
#include "decoder.h"
#include "io/text.h"

namespace cleave::io {
namespace {

using namespace std::string_view_literals;

// Null without such a BOM.
const char* encoding_by_bom(std::string_view start) {
  if (start.starts_with("\xFF\xFE\0\0"sv)) return "UTF-32LE";
  if (start.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32BE";
  if (start.starts_with("\xFF\xFE"sv)) return "UTF-16LE";
  if (start.starts_with("\xFE\xFF"sv)) return "UTF-16BE";
  return nullptr;
}

using Converter = std::unique_ptr<void, decltype(&iconv_close)>;

Converter open_converter(const std::string& encoding, const std::string& path) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(converter) != -1) return {converter, iconv_close};
  if (errno != EINVAL) throw Error(Code::io, path, "iconv: " + std::generic_category().message(errno));
  throw Error(Code::usage, path, "unknown encoding " + encoding, "iconv -l lists those that this system has");
}

class TextDecoder final : public Decoder {
 public:
  TextDecoder(std::string encoding, const std::string& path, uint64_t offset, bool refuses_utf8)
      : encoding_(std::move(encoding)),
        path_(path),
        converter_(open_converter(encoding_, path)),
        converted_bytes_(offset),
        at_start_(offset == 0),
        refuses_utf8_(refuses_utf8) {}

  void decode(std::string_view& in, std::span<char>& out) override {
    if (refuses_utf8_) refuse_if_utf8(in);
    char* const begin = out.data();
    complete_character(in, out);
    if (convert(in, out) == EINVAL) unfinished_ = std::exchange(in, {});
    if (at_start_ && out.data() != begin) drop_bom(begin, out);
  }

  bool at_boundary() const override { return unfinished_.empty(); }

  void finish(std::span<char>& out) override {
    if (!unfinished_.empty()) fail("the text ends in the middle of a " + encoding_ + " character");
    // Some encodings hold a letter back, in case an accent follows.
    char* to = out.data();
    size_t room_bytes = out.size();
    iconv(converter_.get(), nullptr, nullptr, &to, &room_bytes);
    out = out.last(room_bytes);
  }

 private:
  // Goes by the first line beyond ASCII. Text in another encoding is very seldom valid UTF-8 too.
  void refuse_if_utf8(std::string_view in) {
    const std::string_view rest(std::ranges::find_if(in, [](unsigned char byte) { return byte >= 0x80; }),
                                in.end());
    if (rest.empty()) return;
    refuses_utf8_ = false;
    if (!is_utf8(rest.substr(0, rest.find('\n')))) return;
    throw Error(
        Code::mismatch, path_, "is UTF-8 already, so --encoding " + encoding_ + " would garble it",
        "read it without --encoding; convert the other files alone first, with cleave merge --encoding");
  }

  void complete_character(std::string_view& in, std::span<char>& out) {
    for (; !unfinished_.empty() && !in.empty(); in.remove_prefix(1)) {
      unfinished_ += in.front();
      std::string_view rest = unfinished_;
      convert(rest, out);
      unfinished_.erase(0, unfinished_.size() - rest.size());
    }
  }

  // Returns 0, E2BIG where `out` is full, or EINVAL where `in` ends within a character.
  int convert(std::string_view& in, std::span<char>& out) {
    if (in.empty()) return 0;
    char* from = const_cast<char*>(in.data());
    char* to = out.data();
    size_t left_bytes = in.size();
    size_t room_bytes = out.size();
    const int status = iconv(converter_.get(), &from, &left_bytes, &to, &room_bytes) == SIZE_MAX ? errno : 0;
    converted_bytes_ += in.size() - left_bytes;
    in.remove_prefix(in.size() - left_bytes);
    out = out.last(room_bytes);
    if (status == EILSEQ) fail("the text is not valid " + encoding_);
    return status;
  }

  // Whichever encoding it came in, a BOM has become the same three bytes.
  void drop_bom(char* begin, std::span<char>& out) {
    at_start_ = false;
    const std::string_view text(begin, out.data());
    if (!text.starts_with(utf8_bom)) return;
    std::memmove(begin, begin + utf8_bom.size(), text.size() - utf8_bom.size());
    out = {out.data() - utf8_bom.size(), out.size() + utf8_bom.size()};
  }

  [[noreturn]] void fail(std::string cause) const {
    throw Error(Code::bad_data, path_, std::move(cause),
                "if it has another encoding, name that with --encoding", {.byte = converted_bytes_});
  }

  const std::string encoding_;
  const std::string& path_;
  Converter converter_;
  std::string unfinished_;  // the start of a character, from the end of the previous call
  uint64_t converted_bytes_;
  bool at_start_;
  bool refuses_utf8_;
};

// UTF-16 and UTF-32 of a known byte order have no state, so they can be cut between any two characters.
class UnicodeWalker final : public FrameWalker {
 public:
  UnicodeWalker(bool has_pairs, bool big_endian) : has_pairs_(has_pairs), big_endian_(big_endian) {}

  // Looks at the two bytes before each cut, in case they are the first half of a surrogate pair.
  std::optional<Hop> hop(std::string_view unit) override {
    constexpr uint64_t run_bytes = 1 * MiB;
    if (unit.empty()) return Hop{run_bytes - 2, 2};
    const bool starts_pair =
        has_pairs_ && (static_cast<unsigned char>(unit[big_endian_ ? 0 : 1]) & 0xFCU) == 0xD8;
    return Hop{starts_pair ? 4U : 2U, 0, true};
  }

 private:
  const bool has_pairs_;
  const bool big_endian_;
};

class TextDecoders final : public DecoderFactory {
 public:
  TextDecoders(std::string encoding, bool refuses_utf8)
      : encoding_(std::move(encoding)), refuses_utf8_(refuses_utf8) {
    if (!encoding_.empty()) open_converter(encoding_, "");  // a wrong name fails before anything is read
  }

  bool recognises(std::string_view mark) const override {
    return !encoding_.empty() || encoding_by_bom(mark) != nullptr;
  }

  std::unique_ptr<Decoder> open(std::string_view mark, const std::string& path, uint64_t offset) override {
    const std::string encoding = encoding_of(mark);
    const bool is_unicode =
        strncasecmp(encoding.c_str(), "UTF", 3) == 0 || strncasecmp(encoding.c_str(), "UCS", 3) == 0;
    return std::make_unique<TextDecoder>(encoding, path, offset, refuses_utf8_ && !is_unicode);
  }

  std::unique_ptr<FrameWalker> walker(std::string_view mark) const override {
    std::string name = encoding_of(mark);
    std::erase(name, '-');
    for (char& letter : name) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
    if (name != "UTF16LE" && name != "UTF16BE" && name != "UTF32LE" && name != "UTF32BE") return nullptr;
    return std::make_unique<UnicodeWalker>(name.starts_with("UTF16"), name.ends_with("BE"));
  }

 private:
  // A BOM says more about its own file than a flag that is meant for all of them.
  std::string encoding_of(std::string_view mark) const {
    const char* marked = mark.starts_with(utf8_bom) ? "UTF-8" : encoding_by_bom(mark);
    return marked != nullptr ? marked : encoding_;
  }

  const std::string encoding_;
  const bool refuses_utf8_;
};

}  // namespace

std::unique_ptr<DecoderFactory> text_decoders(std::string encoding, bool refuses_utf8) {
  return std::make_unique<TextDecoders>(std::move(encoding), refuses_utf8);
}

}  // namespace cleave::io
