#include "command/display.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <utility>

namespace cleave::command {
namespace {

std::string counted(uint64_t count, std::string_view thing) {
  std::string digits = std::to_string(count);
  for (size_t at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, ",");
  return fmt::format("{} {}{}", digits, thing, count == 1 ? "" : "s");
}

std::string size_text(double bytes) {
  if (bytes < 1000) return fmt::format("{:.0f} B", bytes);
  const char* unit = "kMGTP";
  for (bytes /= 1000; bytes >= 999.5 && unit[1] != '\0'; bytes /= 1000) ++unit;
  return fmt::format("{:.{}f} {}B", bytes, bytes < 9.995 ? 2 : bytes < 99.95 ? 1 : 0, *unit);
}

std::string time_text(double seconds) {
  const auto whole = static_cast<uint64_t>(std::llround(seconds));
  if (whole < 100) return fmt::format("{} s", whole);
  return whole < 6000 ? fmt::format("{} min", (whole + 30) / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

std::string notes_text(const Report& report) {
  std::string text;
  for (const std::string& note : report.notes) text += "  " + printable(note) + '\n';
  return text;
}

std::string inspection_text(const Report& report) {
  std::string text =
      fmt::format("{} in {}, {}, {} line ends\n", counted(report.rows, "row"), counted(report.inputs, "file"),
                  size_text(static_cast<double>(report.bytes_read)), report.crlf ? "CRLF" : "LF");
  for (size_t at = 0; at < report.columns.size(); ++at)
    text += fmt::format("{:>5}  {}\n", at + 1, printable(report.columns[at]));
  return text + "Found:\n" + notes_text(report);
}

std::string parts_text(const Job& job, const Report& report) {
  uint64_t bytes = 0;
  for (const PartReport& part : report.parts) bytes += part.bytes;
  const std::string size = size_text(static_cast<double>(bytes));
  if (job.command == Command::merge || job.command == Command::gen) {
    const std::string& path = report.parts.front().path;
    return fmt::format(" into {} ({})", path == "-" ? "standard output" : printable(path), size);
  }
  return fmt::format(" into {} ({})", counted(report.parts.size(), "part"), size);
}

bool checks_manifest(const Job& job) { return job.command == Command::verify && !job.manifest.empty(); }

std::string result_words(const Job& job, const Report& report) {
  if (!report.rounds.empty())
    return fmt::format("Planned {} of {}", counted(report.rounds.size(), "round"),
                       counted(report.rounds[0].tasks, "task"));
  if (checks_manifest(job)) return "Checked " + counted(report.inputs, "part");
  const bool wrote_nothing = (job.command == Command::task || job.command == Command::commit) &&
                             report.rows == 0 && report.parts.empty();
  return wrote_nothing ? "Done" : counted(report.rows, "row");
}

}  // namespace

void ProgressBar::draw(const Progress& progress) {
  constexpr size_t width = 20;
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count();
  if (seconds < 0.1) return;
  std::string line = fmt::format("{}, {}/s", counted(progress.rows, "row"),
                                 size_text(static_cast<double>(progress.bytes) / seconds));
  if (const double done = progress.fraction.value_or(0); done > 0) {
    line = fmt::format("[{:<{}}] {:3.0f}% {}, {} left", std::string(static_cast<size_t>(done * width), '#'),
                       width, done * 100, line, time_text(seconds / done - seconds));
  }
  std::fputs(("\r" + line + "\x1B[K").c_str(), stderr);
  drawn_ = true;
}

void ProgressBar::wipe() {
  if (std::exchange(drawn_, false)) std::fputs("\r\x1B[K", stderr);
}

std::string result_text(const Job& job, const Report& report) {
  if (job.command == Command::count) return fmt::format("{}\n", report.rows);
  if (job.command == Command::inspect) return inspection_text(report);
  std::string text;
  for (const Round& round : report.rounds)
    text += fmt::format("{}\t{}\t{}\n", round.name, round.first_task, round.first_task + round.tasks - 1);
  for (const PartReport& part : job.dry_run ? std::span(report.parts) : std::span<const PartReport>()) {
    text += fmt::format("{}\t{}\t{}\n", printable(part.path), part.rows, part.bytes);
  }
  for (const std::string& path : job.dry_run ? std::span(report.removed) : std::span<const std::string>()) {
    text += "would remove " + printable(path) + '\n';
  }
  return text;
}

std::string summary_text(const Job& job, const Report& report) {
  if (job.command == Command::inspect) return "";
  if (job.command == Command::count) return notes_text(report);
  std::string text = fmt::format("{}{}", job.dry_run ? "Dry run: " : "", result_words(job, report));
  if (report.inputs > 1 && !checks_manifest(job)) text += " from " + counted(report.inputs, "file");
  if (!report.parts.empty()) text += parts_text(job, report);
  text += fmt::format(" in {:.2f} s", report.seconds);
  if (report.bytes_read > 10'000'000 && job.command != Command::commit)
    text += fmt::format(", {}/s", size_text(static_cast<double>(report.bytes_read) / report.seconds));
  if (!report.set_aside.empty()) text += "; set aside " + counted(report.set_aside.size(), "file");
  text += '\n' + notes_text(report);
  // The statement has no control characters but its line ends, and is not indented, so it can be pasted.
  if (!report.load.empty()) text += '\n' + report.load + '\n';
  return text;
}

std::string profile_text(const Report& report) {
  if (report.profile.empty()) return "";
  double total = 0;
  for (const ProfileStep& step : report.profile) total += step.cpu_seconds;
  std::string text = fmt::format("CPU time: {:.3f} s\n", total);
  for (const ProfileStep& step : report.profile) {
    text += fmt::format("  {:8.3f} s {:5.1f}%  {}{}\n", step.cpu_seconds, 100 * step.cpu_seconds / total,
                        step.name, step.ordered ? " (in order)" : "");
  }
  return text;
}

}  // namespace cleave::command
