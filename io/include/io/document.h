// The serialiser of stored documents. A type lists its members once, for writing and reading alike: in
// `fields(value, field)` to be stored as a JSON object, or in `cells(value, cell)` as an array.
#pragma once

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>

#include "cleave/error.hpp"
#include "io/text.h"

namespace cleave::io {

using Json = nlohmann::json;

template <class T>
concept Optional = requires(T value) {
  value.has_value();
};
template <class T>
concept List = requires(T value) {
  value.emplace_back();
};

// What a missing key means. Only a document with a checksum can afford `lenient`.
enum class Schema {
  lenient,  // the member keeps its default
  strict,   // damage, unless the member is optional
};

// Reports a value that a document cannot hold. parse_document() turns that into an Error.
inline void expect_stored(bool holds) {
  if (!holds) throw std::invalid_argument("unexpected value");
}

// JSON holds only UTF-8, so text is percent-encoded.
template <Schema schema = Schema::lenient, class T>
Json to_stored(T& value) {
  if constexpr (std::is_same_v<T, char>) {
    return percent_encode({&value, 1});
  } else if constexpr (std::is_same_v<T, std::string>) {
    const auto needs_escape = [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; };
    return percent_encode(value, schema == Schema::strict ? +needs_escape : nullptr);
  } else if constexpr (std::is_scalar_v<T>) {
    return value;
  } else if constexpr (Optional<T>) {
    return value ? to_stored<schema>(*value) : Json();
  } else if constexpr (List<T>) {
    Json list = Json::array();
    for (auto& item : value) list.push_back(to_stored<schema>(item));
    return list;
  } else if constexpr (requires { cells(value, 0); }) {
    Json list;
    cells(value, [&](auto& cell) { list.push_back(to_stored<schema>(cell)); });
    return list;
  } else {
    Json object;
    fields(value, [&](const char* name, auto& field) { object[name] = to_stored<schema>(field); });
    return object;
  }
}

template <Schema schema = Schema::lenient, class T>
void from_stored(const Json& json, T& value) {
  if constexpr (std::is_same_v<T, char>) {
    value = percent_decode(json.get_ref<const std::string&>())[0];
  } else if constexpr (std::is_same_v<T, std::string>) {
    const auto& text = json.get_ref<const std::string&>();
    value = percent_decode(text);
    expect_stored(value.size() + 2 * static_cast<size_t>(std::ranges::count(text, '%')) == text.size());
  } else if constexpr (std::is_scalar_v<T>) {
    json.get_to(value);
  } else if constexpr (Optional<T>) {
    if (!json.is_null()) from_stored<schema>(json, value.emplace());
  } else if constexpr (List<T>) {
    expect_stored(json.is_array());
    for (const Json& item : json) from_stored<schema>(item, value.emplace_back());
  } else if constexpr (requires { cells(value, 0); }) {
    size_t at = 0;
    cells(value, [&](auto& cell) { from_stored<schema>(json.at(at++), cell); });
  } else {
    fields(value, [&]<class Field>(const char* name, Field& field) {
      if (json.contains(name) || (schema == Schema::strict && !Optional<Field>))
        from_stored<schema>(json.at(name), field);
    });
  }
}

struct DocumentFormat {
  std::string_view name;
  uint64_t version;    // the one that is written; all earlier ones are read
  const char* advice;  // for a damaged document
};

// Lists go straight to text, an item to a line: a tree of a million items would take many times the memory.
template <class Document>
std::string document_text(const DocumentFormat& format, Document document) {
  std::string text = fmt::format(R"({{"format": "{}", "version": {})", format.name, format.version);
  fields(document, [&]<class Field>(const char* name, Field& field) {
    text += fmt::format(",\n \"{}\": ", name);
    if constexpr (List<Field>) {
      text += '[';
      for (auto& item : field)
        text.append(&item == field.data() ? "\n  " : ",\n  ").append(to_stored<Schema::strict>(item).dump());
      text += ']';
    } else {
      text += to_stored<Schema::strict>(field).dump();
    }
  });
  return text + "}\n";
}

// Throws Code::bad_data, naming `path`, for text that is damaged or of a later version. `is_valid` gets the
// document and its version.
template <class Document>
Document parse_document(const DocumentFormat& format, std::string_view text, const std::string& path,
                        auto is_valid) {
  try {
    const Json json = Json::parse(text);
    expect_stored(json.at("format").get_ref<const std::string&>() == format.name);
    const auto version = json.at("version").get<uint64_t>();
    if (version == 0 || version > format.version) {
      throw Error(
          Code::bad_data, path,
          fmt::format("has format version {}, and this cleave reads up to {}", version, format.version),
          "use the cleave that wrote it");
    }
    Document document;
    from_stored<Schema::strict>(json, document);
    expect_stored(is_valid(document, version));
    return document;
  } catch (const Json::exception&) {
    throw Error(Code::bad_data, path, "is damaged", format.advice);
  } catch (const std::invalid_argument&) {
    throw Error(Code::bad_data, path, "is damaged", format.advice);
  }
}

// Files are removed by the names in a document, so none may lead out of its folder.
inline bool is_stored_name(const std::string& name) {
  return !name.empty() && ('/' + name + '/').find("/../") == std::string::npos &&
         name.find('\0') == std::string::npos;
}

}  // namespace cleave::io
