#include "loaders/statements/selection.h"

#include <algorithm>
#include <functional>

#include "formats/characters.h"
#include "io/text.h"
#include "loaders/statements/literals.h"

namespace cleave::engine {
namespace {

bool is_inside_character(std::string_view text, size_t at) {
  return at < text.size() && (static_cast<unsigned char>(text[at]) & 0xC0U) == 0x80;
}

std::string_view common_start(Names names) {
  const std::string_view first = names.front();
  auto size = static_cast<size_t>(std::ranges::mismatch(first, names.back()).in1 - first.begin());
  // Bytes that are not UTF-8 count one by one, here as in `branches`.
  size_t whole = 0;
  for (size_t next = 0; next <= size;
       next += std::max<size_t>(1, io::utf8_character_size(first.substr(next))))
    whole = next;
  return first.substr(0, whole);
}

// What all end in, after their first `start_bytes`.
std::string_view common_end(Names names, size_t start_bytes) {
  std::string_view end = std::string_view(names.front()).substr(start_bytes);
  for (const std::string& name : names) {
    while (!std::string_view(name).substr(start_bytes).ends_with(end) || is_inside_character(end, 0))
      end.remove_prefix(1);
  }
  return end;
}

// The runs of names that have the same character at this offset. A name that ends there is alone.
std::vector<Names> branches(Names names, size_t offset) {
  std::vector<Names> runs;
  while (!names.empty()) {
    const std::string_view first = names.front();
    const size_t size = std::max<size_t>(1, io::utf8_character_size(first.substr(offset)));
    runs.push_back(first.size() == offset ? names.first(1)
                                          : starting_with(names, first.substr(0, offset + size)));
    names = names.subspan(runs.back().size());
  }
  return runs;
}

void add_cover(Names all, Names names, Names others, bool with_ends, std::vector<Wildcard>& wildcards) {
  if (names.size() == 1) return wildcards.push_back({.start = names.front(), .is_exact = true});
  const std::string_view start = common_start(names);
  const std::string_view end = with_ends ? common_end(names, start.size()) : "";
  others = starting_with(others, start);
  const auto matches = [&](std::string_view other) { return other.substr(start.size()).ends_with(end); };
  // A byte that is not UTF-8 may also start a character of another branch.
  const bool is_alone = starting_with(all, start).size() == names.size();
  if (is_alone && std::ranges::none_of(others, matches)) return wildcards.push_back({start, end});
  for (const Names branch : branches(names, start.size()))
    add_cover(all, branch, others, with_ends, wildcards);
}

std::string either(const std::vector<std::string>& choices) {
  std::string regex;
  for (const std::string& choice : choices) regex += '|' + choice;
  return choices.size() == 1 ? choices.front() : '(' + regex.substr(1) + ')';
}

// For what follows `offset` in each name. Neighbouring digits with the same sequel become a range.
std::string exact_regex(Names names, size_t offset) {
  const std::string_view start = common_start(names);
  std::string shared = regex_literal(start.substr(offset));
  if (names.size() == 1) return shared;
  std::vector<std::string> choices;
  char low = 0;
  char high = 0;
  std::string sequel;
  for (const Names branch : branches(names, start.size())) {
    const char next = branch.front()[start.size()];
    if (!is_digit(next)) {
      choices.push_back(exact_regex(branch, start.size()));
      high = 0;
    } else if (std::string rest = exact_regex(branch, start.size() + 1); next == high + 1 && rest == sequel) {
      high = next;
      choices.back() = std::string{'[', low, '-', high, ']'} + sequel;
    } else {
      low = high = next;
      sequel = std::move(rest);
      choices.push_back(next + sequel);
    }
  }
  return shared + either(choices);
}

}  // namespace

Names starting_with(Names names, std::string_view start) {
  const auto first = std::ranges::lower_bound(names, start, std::less<>());
  const auto last = std::partition_point(first, names.end(),
                                         [&](const std::string& name) { return name.starts_with(start); });
  return {first, last};
}

std::vector<Wildcard> cover(Names names, Names others, bool with_ends) {
  std::vector<Wildcard> wildcards;
  add_cover(names, names, others, with_ends, wildcards);
  return wildcards;
}

std::string regex_literal(std::string_view text) {
  std::string regex;
  for (const char character : with_backslashes(text, "\\^[]")) {
    // Brackets read better than a backslash, which SQL doubles.
    const bool is_special = std::string_view(".*+?(){}|$").find(character) != std::string_view::npos;
    regex += is_special ? std::string{'[', character, ']'} : std::string{character};
  }
  return regex;
}

std::string regex_for(Names names, Names others) {
  constexpr size_t most_bytes = 1000;
  const std::string_view end = common_end(names, common_start(names).size());
  std::vector<std::string> fronts;
  fronts.reserve(names.size());
  for (const std::string& name : names) fronts.push_back(name.substr(0, name.size() - end.size()));
  std::ranges::sort(fronts);
  if (std::string exact = exact_regex(fronts, 0) + regex_literal(end); exact.size() <= most_bytes)
    return exact;

  std::vector<std::string> choices;
  for (const Wildcard& wildcard : cover(names, others))
    choices.push_back(regex_literal(wildcard.start) + (wildcard.is_exact ? "" : ".*") +
                      regex_literal(wildcard.end));
  return either(choices);
}

}  // namespace cleave::engine
