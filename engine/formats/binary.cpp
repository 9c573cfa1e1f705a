#include "formats/binary.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "cleave/error.hpp"
#include "io/text.h"
#include "simd/classes.h"

namespace cleave::engine {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view magic;
  std::string_view what;
  std::string_view advice;
  size_t offset = 0;
};

constexpr auto export_it = "export it as CSV first, or leave it out with --exclude"sv;
constexpr auto unpack_it = "unpack it first: cleave reads only gzip and zstd, one layer deep"sv;
constexpr auto leave_it = "leave it out with --exclude"sv;

constexpr Signature signatures[] = {
    {"PAR1\x15", "a Parquet file", export_it},
    {"ORC\x11", "an ORC file", export_it},
    {"ORC\n\x06\0"sv, "an ORC file", export_it},
    {"Obj\x01", "an Avro file", export_it},
    {"ARROW1\0"sv, "an Arrow file", export_it},
    {"SQLite format 3\0"sv, "an SQLite database", export_it},
    {"\xD0\xCF\x11\xE0", "an Excel workbook or another Office file", export_it},
    {"PK\x03\x04", "a zip archive or a workbook (.xlsx, .ods)", "unpack it, or export it as CSV, first"},
    {"1AY&SY", "a bzip2 file", unpack_it, 4},
    {"\3757zXZ\0"sv, "an xz file", unpack_it},
    {"\x04\x22\x4D\x18", "an LZ4 file", unpack_it},
    {"\xFF\x06\0\0sNaPpY"sv, "a Snappy file", unpack_it},
    {"7z\xBC\xAF\x27\x1C", "a 7z archive", unpack_it},
    {"Rar!\x1A\x07", "a RAR archive", unpack_it},
    {"\0ustar"sv, "a tar archive", unpack_it, 256},
    {"\x1F\x8B\x08", "a gzip file inside another", unpack_it},
    {"\x28\xB5\x2F\xFD", "a zstd file inside another", unpack_it},
    {"\x78\x9C", "a zlib stream", unpack_it},
    {"\177ELF", "a program", leave_it},
    {"%PDF-", "a PDF document", leave_it},
    {"\x89PNG", "a PNG image", leave_it},
    {"\xFF\xD8\xFF", "a JPEG image", leave_it},
};

// ASCII letters with a NUL beside each: cutting at its LF bytes would tear characters in two.
bool is_utf16(std::string_view start, size_t nul_parity) {
  constexpr size_t looked_at = 8;
  for (size_t at = 0; at < looked_at; ++at) {
    if (at >= start.size() || (start[at] == '\0') != (at % 2 == nul_parity)) return false;
  }
  return true;
}

struct Controls {
  size_t count = 0;
  int kinds = 0;
};

// Those that no text has: not white space, colour codes, Ctrl-Z, or the separators of Hive and ASCII.
Controls odd_controls(std::string_view text) {
  constexpr std::string_view usual = "\t\n\v\f\r\x1A\x1B\x01\x02\x03\x1C\x1D\x1E\x1F";
  size_t count = 0;
  uint32_t seen = 0;
  for (const unsigned char byte : text) {
    if (byte >= ' ' || usual.find(static_cast<char>(byte)) != std::string_view::npos) continue;
    ++count;
    seen |= 1U << byte;
  }
  return {count, std::popcount(seen)};
}

// Text may hold a stray NUL. Compressed bytes are one in fourteen odd, and of every kind; other binary
// formats start with a header that is full of zeros.
bool is_text(std::string_view start) {
  start = start.substr(0, 1024);
  if (!simd::has_control(start)) return true;
  const Controls all = odd_controls(start);
  if (all.kinds >= 4 && all.count * 32 >= start.size()) return false;
  const std::string_view line = start.substr(0, start.find('\n'));
  const Controls first = odd_controls(line);
  const bool is_utf8 = io::find_invalid_utf8(line) + 3 >= line.size();
  return first.count < 2 ||
         (first.count * 2 < line.size() && first.kinds < 3 && (is_utf8 || first.kinds < 2));
}

}  // namespace

void refuse_binary(std::string_view start, const std::string& path, const Format& format) {
  for (const Signature& signature : signatures) {
    if (start.size() > signature.offset && start.substr(signature.offset).starts_with(signature.magic)) {
      throw Error(Code::bad_data, path, fmt::format("this is {}, not delimited text", signature.what),
                  std::string(signature.advice));
    }
  }
  if (is_utf16(start, 0) || is_utf16(start, 1)) {
    throw Error(Code::bad_data, path, "this looks like UTF-16 without a byte order mark",
                fmt::format("pass --encoding utf-16{}", start[0] == '\0' ? "be" : "le"));
  }
  const bool is_vouched_for = format.encoding == "none" && format.delimiter;
  if (!is_vouched_for && !is_text(start))
    throw Error(Code::bad_data, path, "its bytes are not text",
                "unpack it if it is compressed, or else leave it out with --exclude");
}

}  // namespace cleave::engine
