// Only single values go through the JSON library: freeing one of its trees allocates, and so would end the
// host once memory has run out.
#include <fmt/core.h>

#include <array>
#include <nlohmann/json.hpp>

#include "cleave/report.hpp"

namespace cleave {
namespace {

using Json = nlohmann::json;

std::string text_of(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string text_or_null(std::optional<char> character) {
  return character ? text_of(std::string(1, *character)) : "null";
}

std::string round_text(const Round& round) {
  return fmt::format(R"({{"name":{},"first_task":{},"tasks":{}}})", text_of(round.name), round.first_task,
                     round.tasks);
}

std::string part_text(const PartReport& part) {
  return fmt::format(R"({{"path":{},"rows":{},"bytes":{}}})", text_of(part.path), part.rows, part.bytes);
}

template <class Item, class Write>
std::string list_of(const std::vector<Item>& items, Write write) {
  std::string text = "[";
  for (const Item& item : items) text.append(text.size() > 1 ? "," : "").append(write(item));
  return text + ']';
}

std::string step_text(const ProfileStep& step) {
  return fmt::format(R"({{"name":{},"ordered":{},"cpu_seconds":{:.6f}}})", text_of(step.name), step.ordered,
                     step.cpu_seconds);
}

// In the order of Code, from 1.
constexpr std::array<std::string_view, 12> code_names = {"usage",    "not_found", "io",        "bad_data",
                                                         "mismatch", "limit",     "exists",    "busy",
                                                         "changed",  "command",   "cancelled", "internal"};

std::string error_text(const Error& error) {
  const uint64_t line = error.position().line;
  return fmt::format(R"({{"code":"{}","message":{},"path":{},"line":{},"retry":{}{}}})",
                     code_names.at(static_cast<size_t>(error.code()) - 1), text_of(error.what()),
                     error.path().empty() ? "null" : text_of(error.path()),
                     line == 0 ? "null" : text_of(line), error.retry(),
                     error.others().empty() ? "" : R"(,"others":)" + list_of(error.others(), error_text));
}

}  // namespace

std::string to_json(const Error& error) { return R"({"error":)" + error_text(error) + '}'; }

std::string to_json(const Report& report) {
  std::string text;
  const auto add = [&text](std::string_view key, const std::string& value) {
    text.append(text.empty() ? "{\"" : ",\"").append(key).append("\":").append(value);
  };
  add("rows", text_of(report.rows));
  add("header", text_of(report.header));
  add("columns", list_of(report.columns, text_of));
  add("delimiter", report.delimiter_text.empty() ? "null" : text_of(report.delimiter_text));
  add("quote", text_or_null(report.quote));
  add("line_end", text_of(report.crlf ? "crlf" : "lf"));
  add("inputs", text_of(report.inputs));
  add("bytes_read", text_of(report.bytes_read));
  add("seconds", text_of(report.seconds));
  add("io", text_of(report.io));
  add("simd", text_of(report.simd));
  add("emit", text_of(report.emit));
  add("threads", text_of(report.threads));
  add("notes", list_of(report.notes, text_of));
  if (!report.load.empty()) add("load", text_of(report.load));
  if (!report.rounds.empty()) add("rounds", list_of(report.rounds, round_text));
  if (report.removes_sources) add("removed", list_of(report.removed, text_of));
  if (!report.set_aside.empty()) add("set_aside", list_of(report.set_aside, error_text));
  if (!report.profile.empty()) add("profile", R"({"steps":)" + list_of(report.profile, step_text) + '}');
  add("parts", list_of(report.parts, part_text));
  return text + '}';
}

}  // namespace cleave
