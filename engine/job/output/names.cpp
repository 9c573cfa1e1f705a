#include "job/output/names.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cleave/error.hpp"
#include "formats/file_name.h"
#include "io/text.h"

namespace cleave::engine {
namespace {

constexpr int most_digits = 18;

Error bad_pattern(const std::string& cause) {
  return {Code::usage, "--name", cause,
          "use {stem}, {ext} and one {n} or {n:WIDTH}, as in {stem}_{n:3}{ext}"};
}

int width_in(std::string_view field) {
  const uint64_t width = io::parse_number(field.substr(3, field.size() - 4)).value_or(0);
  if (width < 1 || width > most_digits) {
    throw bad_pattern(fmt::format("the width in {} must be from 1 to {}", field, most_digits));
  }
  return static_cast<int>(width);
}

FileName name_parts_after(const Inputs& inputs) {
  const io::Entry& first = inputs.entries.front();
  if (first.pipe) return {"part", ".csv"};
  const FileName name = take_name_apart(first.path);
  return {inputs.one_named_file ? name.stem : "part", name.extension};
}

}  // namespace

PartNames::PartNames(std::string_view pattern, std::string_view stem, std::string_view extension,
                     io::Codec codec)
    : suffix_(suffix_of(codec)) {
  if (pattern.empty()) pattern = "{stem}_{n}{ext}";
  if (pattern.find('/') != std::string_view::npos)
    throw Error(Code::usage, "--name", "names a folder", "give that with -o");
  if (codec != io::Codec::none && codec_by_suffix(pattern) == codec)
    suffix_ = pattern.substr(without_codec_suffix(pattern).size());
  pattern = without_codec_suffix(pattern);

  std::string* text = &before_;
  while (!pattern.empty()) {
    const std::string_view field =
        pattern.substr(0, pattern[0] == '{' ? std::min(pattern.find('}'), pattern.size() - 1) + 1 : 1);
    pattern.remove_prefix(field.size());
    if (field == "{n}" || (field.starts_with("{n:") && field.ends_with('}'))) {
      if (std::exchange(text, &after_) == &after_) throw bad_pattern("has {n} twice");
      if (field != "{n}") width_ = width_in(field);
    } else if (field[0] == '{' && field != "{stem}" && field != "{ext}") {
      throw bad_pattern(fmt::format("{} means nothing here", field));
    } else {
      *text += field == "{stem}" ? stem : field == "{ext}" ? extension : field;
    }
  }
  if (text != &after_) throw bad_pattern("has no {n}, so all parts would have one name");
  // An input like a.gz.gz would leave a suffix that tells of the wrong codec, and hides parts from number_in.
  while (codec_by_suffix('0' + after_) != io::Codec::none) after_.resize(after_.rfind('.'));
}

PartNames::PartNames(std::string_view pattern, const Inputs& inputs, io::Codec codec,
                     const std::optional<std::string>& extension)
    : PartNames(pattern, name_parts_after(inputs).stem,
                extension ? *extension : name_parts_after(inputs).extension, codec) {}

std::string PartNames::name(uint64_t number) const {
  return fmt::format("{}{:0{}}{}{}", before_, number, width_, after_, suffix_);
}

std::optional<uint64_t> PartNames::number_in(std::string_view name) const {
  name = without_codec_suffix(name);
  if (name.size() <= before_.size() + after_.size() || !name.starts_with(before_) || !name.ends_with(after_))
    return std::nullopt;
  const std::string_view digits = name.substr(before_.size(), name.size() - before_.size() - after_.size());
  const uint64_t number = io::parse_number(digits).value_or(0);
  return number < INT64_MAX && digits == fmt::format("{:0{}}", number, width_) ? std::optional(number)
                                                                               : std::nullopt;
}

uint64_t PartNames::first_wide_number() const {
  uint64_t number = 1;
  for (int digit = 0; digit < width_; ++digit) number *= 10;
  return number;
}

PartNames part_names_like(std::string_view path, std::string_view pattern) {
  return {pattern, "part", take_name_apart(path).extension, codec_by_suffix(path)};
}

}  // namespace cleave::engine
