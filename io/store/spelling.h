// How the protocols spell names, numbers and times.
#pragma once

#include <ctime>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "io/text.h"

namespace cleave::io::store {

using Fields = std::map<std::string, std::string, std::less<>>;

// Empty where there is no such field.
std::string field(const Fields& fields, std::string_view name);

std::string lower_case(std::string_view text);

// Everything but letters, digits and -._~ becomes %XX. A path keeps its slashes too.
std::string url_encode(std::string_view text);
std::string url_encode_path(std::string_view text);

// a=1&b=2, sorted and encoded: a query, a form, and the form in which AWS signs a query.
std::string encode_fields(const Fields& fields);

// Seconds since 1970, from ISO 8601 or from an HTTP date.
std::optional<std::time_t> parse_time(std::string_view text);
std::string http_date(std::time_t time);
std::string compact_time(std::time_t time);  // 20130524T000000Z

}  // namespace cleave::io::store
