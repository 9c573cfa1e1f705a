#include "job/manifest/format.h"

#include <fmt/core.h>

#include <charconv>
#include <nlohmann/json.hpp>

namespace cleave::engine {
namespace {

using Json = nlohmann::ordered_json;
// An ordered object copies its values by recursion as it grows, so deep nesting would overflow the stack.
using Parsed = nlohmann::json;

constexpr size_t checksum_digits = 16;

std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string own_entry(const ListedPart& part) {
  Json entry = {{"path", part.path},
                {"rows", part.rows},
                {"bytes", part.size_bytes.value_or(0)},
                {"xxh3", fmt::format("{:016x}", part.checksum.value_or(0))}};
  // JSON cannot hold a name that is not UTF-8.
  if (printable(part.path) != part.path) {
    std::string digits;
    for (const unsigned char byte : part.path) digits += fmt::format("{:02x}", byte);
    entry["path_hex"] = digits;
  }
  return dump(entry);
}

std::string redshift_entry(const ListedPart& part) {
  Json entry = {{"url", part.path}, {"mandatory", part.is_mandatory}};
  if (part.size_bytes) entry["meta"]["content_length"] = *part.size_bytes;
  return dump(entry);
}

class Parser {
 public:
  explicit Parser(const std::string& path) : path_(path) {}

  Manifest parse(std::string_view text) {
    const Parsed json = parse_json(text);
    Manifest manifest{.is_for_redshift = json.contains("entries") && !json.contains("version")};
    if (!manifest.is_for_redshift) require_known_version(json);
    uint64_t rows = 0;
    for (const Parsed& entry :
         field(json, manifest.is_for_redshift ? "entries" : "parts", Parsed::value_t::array)) {
      where_ = fmt::format("entry {}: ", manifest.parts.size() + 1);
      const ListedPart& part =
          manifest.parts.emplace_back(manifest.is_for_redshift ? redshift_part(entry) : own_part(entry));
      if (part.path.empty() || part.path.find('\0') != std::string::npos)
        throw malformed("its path names no file");
      rows += part.rows;
    }
    where_.clear();
    if (!manifest.is_for_redshift && rows != count(json, "rows"))
      throw malformed("the rows of its parts do not add up to its own");
    return manifest;
  }

 private:
  Error malformed(std::string_view cause) const {
    return {Code::bad_data, path_, fmt::format("is not a manifest: {}{}", where_, cause)};
  }

  Parsed parse_json(std::string_view text) const {
    try {
      return Parsed::parse(text);
    } catch (const Parsed::parse_error& error) {
      throw malformed(fmt::format("it stops being JSON at byte {}", error.byte - 1));
    } catch (const Parsed::exception&) {
      throw malformed("it has a number that is out of range");
    }
  }

  const Parsed& field(const Parsed& object, const char* key, Parsed::value_t type) const {
    const auto found = object.find(key);
    if (found != object.end() && found->type() == type) return *found;
    throw malformed(
        fmt::format("\"{}\" is {}", key, found == object.end() ? "missing" : "of the wrong kind"));
  }

  uint64_t count(const Parsed& object, const char* key) const {
    return field(object, key, Parsed::value_t::number_unsigned).get<uint64_t>();
  }

  std::string string(const Parsed& object, const char* key) const {
    return field(object, key, Parsed::value_t::string).get<std::string>();
  }

  uint64_t hexadecimal(std::string_view digits, size_t size, const char* key) const {
    uint64_t value = 0;
    const char* end = digits.data() + digits.size();
    if (digits.size() == size && std::from_chars(digits.data(), end, value, 16).ptr == end) return value;
    throw malformed(fmt::format("\"{}\" does not have the hexadecimal digits that it should", key));
  }

  void require_known_version(const Parsed& json) const {
    const uint64_t version = count(json, "version");
    if (version == 0) throw malformed("there is no version 0");
    if (version <= manifest_version) return;
    throw Error(
        Code::bad_data, path_,
        fmt::format("has format version {}, and this cleave reads up to {}", version, manifest_version),
        "use a later cleave");
  }

  ListedPart own_part(const Parsed& entry) const {
    ListedPart part{string(entry, "path"), count(entry, "rows"), count(entry, "bytes"),
                    hexadecimal(string(entry, "xxh3"), checksum_digits, "xxh3")};
    if (!entry.contains("path_hex")) return part;
    const std::string digits = string(entry, "path_hex");
    part.path.clear();
    for (size_t at = 0; at < digits.size(); at += 2)
      part.path += static_cast<char>(hexadecimal(std::string_view(digits).substr(at, 2), 2, "path_hex"));
    return part;
  }

  ListedPart redshift_part(const Parsed& entry) const {
    ListedPart part{.path = string(entry, "url")};
    part.is_mandatory =
        entry.contains("mandatory") && field(entry, "mandatory", Parsed::value_t::boolean).get<bool>();
    if (entry.contains("meta"))
      part.size_bytes = count(field(entry, "meta", Parsed::value_t::object), "content_length");
    return part;
  }

  const std::string& path_;
  std::string where_;
};

}  // namespace

std::string manifest_text(const Manifest& manifest, const Report& report) {
  Json head = Json::object();
  if (!manifest.is_for_redshift) {
    head["version"] = manifest_version;
    head.update(Json::parse(to_json(report)));
    head.erase("seconds");
    head.erase("parts");
    uint64_t rows = 0;
    for (const ListedPart& part : manifest.parts) rows += part.rows;
    head["rows"] = rows;
  }
  // The list comes last, a part to a line: that suits grep and diff, and needs no tree of a million parts.
  head[manifest.is_for_redshift ? "entries" : "parts"] = Json::array();
  std::string text = dump(head);
  text.resize(text.size() - std::string_view("]}").size());
  for (const ListedPart& part : manifest.parts) {
    text += &part == manifest.parts.data() ? "\n" : ",\n";
    text += manifest.is_for_redshift ? redshift_entry(part) : own_entry(part);
  }
  return text + "\n]}\n";
}

Manifest parse_manifest(std::string_view text, const std::string& path) { return Parser(path).parse(text); }

}  // namespace cleave::engine
