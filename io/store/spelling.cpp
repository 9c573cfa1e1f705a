#include "store/spelling.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace cleave::io::store {
namespace {

// strftime and strptime would follow the locale of the program that holds the library.
constexpr std::array<std::string_view, 7> day_names = {"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"};
constexpr std::array<std::string_view, 12> month_names = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                                          "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};

bool is_reserved(unsigned char c) {
  const bool alphanumeric = (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z');
  return !alphanumeric && c != '-' && c != '.' && c != '_' && c != '~';
}

// How far east of UTC the tail of an ISO time says it is, such as ".250+02:00".
std::time_t zone_seconds(std::string_view tail) {
  const size_t sign = tail.find_first_of("+-");
  if (sign == std::string_view::npos || tail.size() < sign + 5) return 0;
  const uint64_t hours = parse_number(tail.substr(sign + 1, 2)).value_or(0);
  const uint64_t minutes = parse_number(tail.substr(tail.size() - 2)).value_or(0);
  return static_cast<std::time_t>(hours * 60 + minutes) * (tail[sign] == '-' ? -60 : 60);
}

std::tm in_utc(std::time_t time) {
  std::tm parts{};
  gmtime_r(&time, &parts);
  return parts;
}

}  // namespace

std::string field(const Fields& fields, std::string_view name) {
  const auto found = fields.find(name);
  return found == fields.end() ? "" : found->second;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string url_encode(std::string_view text) { return percent_encode(text, is_reserved); }

std::string url_encode_path(std::string_view text) {
  return percent_encode(text, [](unsigned char c) { return c != '/' && is_reserved(c); });
}

std::string encode_fields(const Fields& fields) {
  std::string encoded;
  for (const auto& [name, value] : fields) {
    if (!encoded.empty()) encoded += '&';
    encoded += url_encode(name) + '=' + url_encode(value);
  }
  return encoded;
}

std::optional<std::time_t> parse_time(std::string_view text) {
  std::string numeric(text);
  std::tm parts{};
  if (const char* tail = strptime(numeric.c_str(), "%Y-%m-%dT%H:%M:%S", &parts)) {
    return timegm(&parts) - zone_seconds(tail);
  }
  const std::vector<std::string_view> words = split_at(text, ' ');  // Fri, 24 May 2013 00:00:00 GMT
  if (words.size() != 6) return std::nullopt;
  const auto month = std::ranges::find(month_names, words[2]) - month_names.begin() + 1;
  numeric = fmt::format("{}-{}-{} {}", words[3], month, words[1], words[4]);
  if (strptime(numeric.c_str(), "%Y-%m-%d %H:%M:%S", &parts) == nullptr) return std::nullopt;
  return timegm(&parts);
}

std::string http_date(std::time_t time) {
  const std::tm utc = in_utc(time);
  return fmt::format("{}, {:02} {} {} {:02}:{:02}:{:02} GMT", day_names.at(utc.tm_wday), utc.tm_mday,
                     month_names.at(utc.tm_mon), utc.tm_year + 1900, utc.tm_hour, utc.tm_min, utc.tm_sec);
}

std::string compact_time(std::time_t time) {
  const std::tm utc = in_utc(time);
  return fmt::format("{}{:02}{:02}T{:02}{:02}{:02}Z", utc.tm_year + 1900, utc.tm_mon + 1, utc.tm_mday,
                     utc.tm_hour, utc.tm_min, utc.tm_sec);
}

}  // namespace cleave::io::store
