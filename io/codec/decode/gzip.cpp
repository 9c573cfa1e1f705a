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
    if (place_ == Section::between_members) {
      skip_padding(in);
      if (in.empty()) return;
      begin_member(in.front());
    }
    state_.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(in.data()));
    state_.avail_in = in.size();
    state_.next_out = reinterpret_cast<uint8_t*>(out.data());
    state_.avail_out = out.size();
    if (place_ == Section::header) read_header();
    if (place_ == Section::body) read_body();
    in.remove_prefix(in.size() - state_.avail_in);
    out = out.last(state_.avail_out);
  }

  void finish(std::span<char>& /*out*/) override {
    if (place_ != Section::between_members) fail("the gzip stream is cut off");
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
    place_ = Section::header;
  }

  // isal_inflate can read the header too, but forgets its flags if it arrives in two calls.
  void read_header() {
    const int status = isal_read_gzip_header(&state_, &header_);
    if (status == ISAL_END_INPUT) return;
    if (status == ISAL_INVALID_WRAPPER) fail_on_garbage();
    if (status != ISAL_DECOMP_OK) fail("the gzip header is corrupt");
    place_ = Section::body;
  }

  void read_body() {
    const int status = isal_inflate(&state_);
    if (status == ISAL_INCORRECT_CHECKSUM) fail("the gzip stream does not match its checksum");
    if (status != ISAL_DECOMP_OK) fail("the gzip stream is corrupt");
    if (state_.block_state == ISAL_BLOCK_FINISH) place_ = Section::between_members;
  }

  [[noreturn]] void fail_on_garbage() const { fail("there is garbage after the gzip stream"); }

  [[noreturn]] void fail(const char* cause) const { throw damaged_stream(path_, cause); }

  const std::string& path_;
  Section place_ = Section::between_members;
  bool is_padded_ = false;
  isal_gzip_header header_;
  inflate_state state_;
};

class GzipFormat final : public Format {
 public:
  bool claims(std::string_view start) const override { return codec_of(start) == Codec::gzip; }

  std::unique_ptr<Decoder> open(std::string_view /*start*/, const std::string& path) override {
    return std::make_unique<GzipDecoder>(path);
  }
};

}  // namespace

std::unique_ptr<Format> gzip_format() { return std::make_unique<GzipFormat>(); }

}  // namespace cleave::io
