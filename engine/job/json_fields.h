// Stores any type as JSON that lists its fields once, in `fields(value, field)`, for writing and reading
// alike.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "io/text.h"

namespace cleave::engine {

using Json = nlohmann::json;

template <class T>
concept Optional = requires(T value) {
  value.has_value();
};
template <class T>
concept List = requires(T value) {
  value.emplace_back();
};

// JSON holds only UTF-8, so text is percent-encoded.
template <class T>
Json to_stored(T& value) {
  if constexpr (std::is_same_v<T, char>) {
    return io::percent_encode({&value, 1});
  } else if constexpr (std::is_same_v<T, std::string>) {
    return io::percent_encode(value);
  } else if constexpr (std::is_scalar_v<T>) {
    return value;
  } else if constexpr (Optional<T>) {
    return value ? to_stored(*value) : Json();
  } else if constexpr (List<T>) {
    Json list = Json::array();
    for (auto& item : value) list.push_back(to_stored(item));
    return list;
  } else {
    Json object;
    fields(value, [&](const char* name, auto& field) { object[name] = to_stored(field); });
    return object;
  }
}

// A field that an earlier version did not store keeps its default.
template <class T>
void from_stored(const Json& json, T& value) {
  if constexpr (std::is_same_v<T, char>) {
    value = io::percent_decode(json.get_ref<const std::string&>())[0];
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = io::percent_decode(json.get_ref<const std::string&>());
  } else if constexpr (std::is_scalar_v<T>) {
    json.get_to(value);
  } else if constexpr (Optional<T>) {
    if (!json.is_null()) from_stored(json, value.emplace());
  } else if constexpr (List<T>) {
    for (const Json& item : json) from_stored(item, value.emplace_back());
  } else {
    fields(value, [&](const char* name, auto& field) {
      if (json.contains(name)) from_stored(json.at(name), field);
    });
  }
}

}  // namespace cleave::engine
