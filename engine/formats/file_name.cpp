#include "formats/file_name.h"

#include <algorithm>

#include "formats/delimited/cells.h"
#include "io/text.h"

namespace cleave::engine {
namespace {

// A leading dot starts no suffix.
std::string_view last_suffix(std::string_view name) {
  const size_t dot = name.rfind('.');
  return dot == std::string_view::npos || dot == 0 ? std::string_view() : name.substr(dot);
}

}  // namespace

io::Codec codec_by_suffix(std::string_view name) {
  const std::string suffix = folded_name(last_suffix(name));
  if (suffix == ".gz" || suffix == ".gzip") return io::Codec::gzip;
  return suffix == ".zst" || suffix == ".zstd" ? io::Codec::zstd : io::Codec::none;
}

std::string_view without_codec_suffix(std::string_view name) {
  if (codec_by_suffix(name) != io::Codec::none) name.remove_suffix(last_suffix(name).size());
  return name;
}

std::string_view suffix_of(io::Codec codec) {
  return codec == io::Codec::gzip ? ".gz" : codec == io::Codec::zstd ? ".zst" : "";
}

FileName take_name_apart(std::string_view path) {
  std::string_view name = without_codec_suffix(io::base_name(path));
  const std::string_view number = last_suffix(name);
  if (number.size() > 1 && number.find_first_not_of("0123456789", 1) == std::string_view::npos) {
    name = without_codec_suffix(name.substr(0, name.size() - number.size()));
  }
  const std::string_view extension = last_suffix(name);
  return {name.substr(0, name.size() - extension.size()), extension};
}

}  // namespace cleave::engine
