#include "job/bad_inputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "formats/json_lines/detect.h"

namespace cleave::engine {
namespace {

bool may_be_an_inputs_fault(const Error& error) {
  // A store that is down fails every read alike, and will not next time.
  const bool is_unreadable = error.code() == Code::io && !(error.retry() && io::is_url(error.path()));
  return is_unreadable || error.code() == Code::bad_data || error.code() == Code::mismatch ||
         error.code() == Code::limit;
}

// Inputs that start with the same columns, in whatever order and dialect.
struct Group {
  bool has_header = false;
  std::vector<size_t> inputs;
};

class BadInputFinder {
 public:
  BadInputFinder(Run& run, const Inputs& inputs, const TableValidator& validate)
      : run_(run), inputs_(inputs), validate_(validate) {}

  std::vector<Error> run() {
    std::vector<size_t> order = choose_first_inputs(group_by_columns());
    const size_t chosen = order.size();
    // An input that fails alone may still read with the table's dialect. Under --union it would fail them
    // all.
    std::vector<bool> is_chosen(inputs_.entries.size());
    for (const size_t input : order) is_chosen[input] = true;
    for (size_t input = 0; chosen != 0 && input < is_chosen.size(); ++input) {
      if (!is_chosen[input] && !(run_.job().union_columns && errors_.contains(input))) order.push_back(input);
    }
    if (chosen != 0) read_all(order);
    std::vector<Error> errors;
    errors.reserve(errors_.size());
    for (auto& [input, error] : errors_) errors.push_back(std::move(error));
    return errors;
  }

 private:
  Inputs subset(std::span<const size_t> order) const {
    Inputs some;
    for (const size_t input : order) {
      some.entries.push_back(inputs_.entries[input]);
      if (!inputs_.given_paths.empty()) some.given_paths.push_back(inputs_.given_paths[input]);
    }
    return some;
  }

  // Calls `attempt` on ranges that cover [0, count). It moves the range's start past each input that it is
  // done with, and throws at a bad one. Ranges shrink after a failure, since each wastes what was read ahead.
  void attempt_in_ranges(size_t count, auto attempt, auto path_of, auto fail) {
    std::vector<bool> has_failed(count);
    for (size_t begin = 0, size = count; begin < count;) {
      size_t end = begin;
      while (end < std::min(count, begin + size) && !has_failed[end]) ++end;
      try {
        if (end == begin) ++end;
        if (!has_failed[begin]) attempt(begin, end);
        begin = end;
        size = std::min(2 * size, count);
      } catch (const Error& error) {
        size_t bad = begin;
        while (bad < end && path_of(bad) != error.path()) ++bad;
        if (bad == end || !may_be_an_inputs_fault(error)) throw;
        fail(bad, error);
        has_failed[bad] = true;
        size = 1;
      }
    }
  }

  Error with_path(size_t input, const Error& error) const {
    return error.path() == inputs_.path(input) ? error : io::located(error, inputs_.path(input), {});
  }

  static std::string columns_of(const Opening& opening, Format::Kind kind) {
    std::vector<std::string> names = opening.names;
    for (std::string& name : names) name = folded_name(name);
    std::ranges::sort(names);
    std::string text = fmt::format("{} {} {}", static_cast<int>(kind), opening.width,
                                   names.empty() ? delimiter_text(opening.dialect) : "");
    for (const std::string& name : names) text.append(1, '\n').append(name);
    return text;
  }

  // Sorted by size, largest first. Ties go to the group with a header, and then to the earlier one.
  std::vector<Group> group_by_columns() {
    std::map<std::string, Group> groups;
    Format format = resolve_format(run_.job(), inputs_);
    std::string last_preamble;
    Group* last_group = nullptr;
    const auto read_starts = [&](size_t& begin, size_t end) {
      Cursor cursor(inputs_.open(run_, begin, end, {.peek = true}));
      for (; cursor.next_input(); ++begin) {
        run_.io().check_cancelled();
        if (!last_preamble.ends_with('\n') || cursor.peek(last_preamble.size()).bytes != last_preamble) {
          last_preamble.clear();
          if (!run_.job().format.kind) format.kind = sniff_kind(cursor, inputs_.path(begin));
          const Opening opening = read_opening(cursor, inputs_.path(begin), format, {}, run_.scan());
          if (!opening.has_text) continue;
          last_group = &groups[columns_of(opening, format.kind.value())];
          last_group->has_header = !opening.names.empty();
          if (last_group->has_header) last_preamble = cursor.peek(opening.preamble.size_bytes).bytes;
        }
        last_group->inputs.push_back(begin);
      }
    };
    attempt_in_ranges(
        inputs_.entries.size(), read_starts, [&](size_t input) { return inputs_.path(input); },
        [&](size_t input, const Error& error) { errors_.emplace(input, error); });

    std::vector<Group> sorted;
    sorted.reserve(groups.size());
    for (auto& [columns, group] : groups) sorted.push_back(std::move(group));
    std::ranges::sort(sorted, [](const Group& a, const Group& b) {
      if (a.inputs.size() != b.inputs.size()) return a.inputs.size() > b.inputs.size();
      return a.has_header != b.has_header ? a.has_header : a.inputs.front() < b.inputs.front();
    });
    return sorted;
  }

  // Removes inputs from the group, each with its error, until the rest make a valid table.
  void try_group(Group& group, std::span<const size_t> leading) {
    // If the table fails alike whichever input comes first, a few tries decide for all.
    constexpr size_t most_alike = 8;
    std::string last_cause;
    for (size_t alike = 0; !group.inputs.empty();) {
      try {
        std::vector<size_t> order(leading.begin(), leading.end());
        order.insert(order.end(), group.inputs.begin(), group.inputs.end());
        Table table(run_, subset(order));
        if (validate_) validate_(table);
        return;
      } catch (const Error& error) {
        if (!blames_an_input(error, inputs_)) throw;
        // An error about the whole table names its first input.
        auto bad =
            std::ranges::find(group.inputs, error.path(), [&](size_t input) { return inputs_.path(input); });
        if (bad == group.inputs.end()) bad = group.inputs.begin();
        errors_.emplace(*bad, with_path(*bad, error));
        alike = bad == group.inputs.begin() && error.cause() == last_cause ? alike + 1 : 1;
        last_cause = error.cause();
        group.inputs.erase(bad);
        if (alike < most_alike) continue;
        for (const size_t input : std::exchange(group.inputs, {}))
          errors_.emplace(input, with_path(input, error));
      }
    }
  }

  // Those that decide the table's columns.
  std::vector<size_t> choose_first_inputs(std::vector<Group> groups) {
    std::vector<size_t> chosen;
    for (Group& group : groups) {
      if (!chosen.empty() && !run_.job().union_columns) break;
      // Under --union, names shared with the first input can show that a first record is a header.
      try_group(group, std::span(chosen).first(chosen.empty() ? 0 : 1));
      chosen.insert(chosen.end(), group.inputs.begin(), group.inputs.end());
    }
    return chosen;
  }

  void read_all(const std::vector<size_t>& order) {
    Table table(run_, subset(order));
    RecordLimits limits = validate_ ? validate_(table) : RecordLimits{};
    limits.compares_encodings = false;
    for (const size_t input : order) errors_.erase(input);
    const auto read_rows = [&](size_t& begin, size_t end) {
      const Task task{&table, begin, end, limits};
      const auto pass = [&](Block& block) {
        begin = block.spans.back().input + (block.spans.back().last ? 1 : 0);
      };
      run_loop(run_, std::span(&task, 1), [&](size_t) { return Consumer{{{{"sum up", in_order}, pass}}}; });
    };
    attempt_in_ranges(
        order.size(), read_rows, [&](size_t at) { return table.path(at); },
        [&](size_t at, const Error& error) { errors_.emplace(order[at], error); });

    std::map<std::string_view, size_t> input_of;
    const auto is_good = [&](size_t at) {
      input_of.emplace(table.path(at), order[at]);
      return !errors_.contains(order[at]);
    };
    for (const Error& error : table.find_other_encodings(is_good))
      errors_.emplace(input_of.at(error.path()), error);
  }

  Run& run_;
  const Inputs& inputs_;
  const TableValidator& validate_;
  std::map<size_t, Error> errors_;
};

}  // namespace

bool blames_an_input(const Error& error, const Inputs& inputs) {
  return may_be_an_inputs_fault(error) &&
         std::ranges::count(inputs.entries, error.path(), &io::Entry::path) != 0;
}

std::vector<Error> find_bad_inputs(Run& run, const Inputs& inputs, const TableValidator& validate) {
  return BadInputFinder(run, inputs, validate).run();
}

Error as_one_error(std::vector<Error> errors) {
  const Error first = errors.front();
  errors.erase(errors.begin());
  return first.with_others(std::move(errors));
}

Report with_table(Run& run, Inputs inputs, const std::function<Report(Table&)>& work,
                  const TableValidator& validate) {
  const auto shared = std::make_shared<const Inputs>(std::move(inputs));
  try {
    Table table(run, shared);
    return work(table);
  } catch (const Error& error) {
    if (shared->entries.size() == 1 || shared->has_pipe() || error.retry() ||
        !blames_an_input(error, *shared))
      throw;
    std::vector<Error> errors = find_bad_inputs(run, *shared, validate);
    if (errors.empty()) throw;
    throw as_one_error(std::move(errors));
  }
}

}  // namespace cleave::engine
