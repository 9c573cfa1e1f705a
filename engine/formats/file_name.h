// What a file's name says of it.
#pragma once

#include <string_view>

#include "io/codec.h"

namespace cleave::engine {

struct FileName {
  std::string_view stem;
  std::string_view extension;  // with its dot
};

// Passes over a codec's suffix and a number: lineitem.tbl.1.gz gives lineitem and .tbl.
FileName take_name_apart(std::string_view path);

io::Codec codec_by_suffix(std::string_view name);
std::string_view without_codec_suffix(std::string_view name);
std::string_view suffix_of(io::Codec codec);

}  // namespace cleave::engine
