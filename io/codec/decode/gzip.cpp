// Reads gzip members, one after another, with ISA-L.
#include <isa-l/igzip_lib.h>

#include <algorithm>

#include "cleave/error.hpp"
#include "decoder.h"
#include "io/codec.h"

namespace cleave::io {
namespace {

class GzipDecoder final : public Decoder {
 public:
  explicit GzipDecoder(const std::string& path) : path_(path) { isal_inflate_init(&state_); }

  void decode(std::string_view& in, std::span<char>& out) override {
    if (section_ == Section::between_members) {
      skip_padding(in);
      if (in.empty()) return;
      begin_member(in.front());
    }
    state_.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(in.data()));
    state_.avail_in = in.size();
    state_.next_out = reinterpret_cast<uint8_t*>(out.data());
    state_.avail_out = out.size();
    if (section_ == Section::header) read_header();
    if (section_ == Section::body) read_body();
    in.remove_prefix(in.size() - state_.avail_in);
    out = out.last(state_.avail_out);
  }

  bool at_boundary() const override { return section_ == Section::between_members && !is_padded_; }

  void finish(std::span<char>& /*out*/) override {
    if (section_ != Section::between_members) fail("the gzip stream is cut off");
  }

 private:
  enum class Section { between_members, header, body };

  // Tapes and block devices fill the last block with zeros. As for gzip, nothing may follow those.
  void skip_padding(std::string_view& in) {
    const size_t zeros = std::min(in.find_first_not_of('\0'), in.size());
    is_padded_ = is_padded_ || zeros != 0;
    in.remove_prefix(zeros);
  }

  void begin_member(char first_byte) {
    if (is_padded_ || first_byte != '\x1F') fail_on_garbage();
    isal_inflate_reset(&state_);
    isal_gzip_header_init(&header_);
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    section_ = Section::header;
  }

  // isal_inflate can read the header too, but forgets its flags if it arrives in two calls.
  void read_header() {
    const int status = isal_read_gzip_header(&state_, &header_);
    if (status == ISAL_END_INPUT) return;
    if (status == ISAL_INVALID_WRAPPER) fail_on_garbage();
    if (status != ISAL_DECOMP_OK) fail("the gzip header is corrupt");
    section_ = Section::body;
  }

  void read_body() {
    const int status = isal_inflate(&state_);
    if (status == ISAL_INCORRECT_CHECKSUM) fail("the gzip stream does not match its checksum");
    if (status != ISAL_DECOMP_OK) fail("the gzip stream is corrupt");
    if (state_.block_state == ISAL_BLOCK_FINISH) section_ = Section::between_members;
  }

  [[noreturn]] void fail_on_garbage() const { fail("there is garbage after the gzip stream"); }

  [[noreturn]] void fail(const char* cause) const { throw damaged_stream(path_, cause); }

  const std::string& path_;
  Section section_ = Section::between_members;
  bool is_padded_ = false;
  isal_gzip_header header_;
  inflate_state state_;
};

// A BGZF member holds its own size, less one, in an extra field named BC (the SAM specification,
// section 4.1). The end of any other gzip member can be found only by decoding it.
class BgzfWalker final : public FrameWalker {
 public:
  std::optional<Hop> hop(std::string_view header) override {
    using namespace std::string_view_literals;
    constexpr size_t header_bytes = 18;
    if (header.empty()) return Hop{0, header_bytes};
    if (!header.starts_with("\x1F\x8B\x08\x04") || header.substr(12, 4) != "BC\x02\0"sv) return std::nullopt;
    const uint64_t member_bytes = read_little_endian(header.substr(16)) + 1;
    if (member_bytes < header_bytes) return std::nullopt;
    return Hop{member_bytes, header_bytes, true};
  }
};

class GzipDecoders final : public DecoderFactory {
 public:
  bool recognises(std::string_view mark) const override { return codec_of(mark) == Codec::gzip; }

  std::unique_ptr<Decoder> open(std::string_view /*mark*/, const std::string& path,
                                uint64_t /*offset*/) override {
    return std::make_unique<GzipDecoder>(path);
  }

  std::unique_ptr<FrameWalker> walker(std::string_view /*mark*/) const override {
    return std::make_unique<BgzfWalker>();
  }
};

}  // namespace

std::unique_ptr<DecoderFactory> gzip_decoders() { return std::make_unique<GzipDecoders>(); }

}  // namespace cleave::io
