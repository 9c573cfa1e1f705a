// The C API's accessors. Each reads a blank where its handle is null or its index is out of range.
#include <new>
#include <vector>

#include "api/c/handles.h"

namespace {

using cleave::Error;
using cleave::PartReport;
using cleave::Range;
using cleave::Report;

template <class Owner, class Field>
Field field(const Owner* owner, Field Owner::*member) {
  return owner != nullptr ? owner->*member : Field{};
}

template <class Owner, class Item>
size_t count(const Owner* owner, std::vector<Item> Owner::*list) {
  return owner != nullptr ? (owner->*list).size() : 0;
}

template <class Owner, class Item>
const Item* item(const Owner* owner, std::vector<Item> Owner::*list, size_t index) {
  return index < count(owner, list) ? &(owner->*list)[index] : nullptr;
}

const Report* inside(const cleave_report* handle) { return handle != nullptr ? &handle->report : nullptr; }
const char* text(const std::string* string) { return string != nullptr ? string->c_str() : nullptr; }
int byte_or_zero(std::optional<char> character) { return static_cast<unsigned char>(character.value_or(0)); }

const char* detail(const cleave_error* error, const std::string& (Error::*part)() const) {
  if (error == nullptr) return nullptr;
  if (error->details != nullptr) return (error->details->*part)().c_str();
  return part == &Error::cause ? error->message : "";
}

const Error* inside(const cleave_error* handle) { return handle != nullptr ? handle->details : nullptr; }

cleave::Position position(const cleave_error* error) {
  return inside(error) != nullptr ? inside(error)->position() : cleave::Position{};
}

}  // namespace

cleave_code cleave_error_code(const cleave_error* error) { return field(error, &cleave_error::code); }
const char* cleave_error_message(const cleave_error* error) { return field(error, &cleave_error::message); }
const char* cleave_error_path(const cleave_error* error) { return detail(error, &Error::path); }
const char* cleave_error_cause(const cleave_error* error) { return detail(error, &Error::cause); }
const char* cleave_error_advice(const cleave_error* error) { return detail(error, &Error::advice); }
uint64_t cleave_error_record(const cleave_error* error) { return position(error).record; }
uint64_t cleave_error_line(const cleave_error* error) { return position(error).line; }
int cleave_error_retry(const cleave_error* error) {
  return inside(error) != nullptr && inside(error)->retry();
}

size_t cleave_error_others(const cleave_error* error) {
  return inside(error) != nullptr ? inside(error)->others().size() : 0;
}
const char* cleave_error_other(const cleave_error* error, size_t index) {
  return index < cleave_error_others(error) ? inside(error)->others()[index].what() : nullptr;
}

int64_t cleave_error_byte(const cleave_error* error) {
  const std::optional<uint64_t> byte = position(error).byte;
  return byte ? static_cast<int64_t>(*byte) : -1;
}

void cleave_report_free(cleave_report* report) { delete report; }

const char* cleave_report_json(const cleave_report* report) {
  if (report == nullptr) return nullptr;
  try {
    const std::lock_guard lock(report->json_mutex);
    if (report->json.empty()) report->json = cleave::to_json(report->report);
    return report->json.c_str();
  } catch (...) {
    return nullptr;
  }
}

uint64_t cleave_report_rows(const cleave_report* report) { return field(inside(report), &Report::rows); }
uint64_t cleave_report_inputs(const cleave_report* report) { return field(inside(report), &Report::inputs); }
uint64_t cleave_report_bytes_read(const cleave_report* report) {
  return field(inside(report), &Report::bytes_read);
}
double cleave_report_seconds(const cleave_report* report) { return field(inside(report), &Report::seconds); }

int cleave_report_delimiter(const cleave_report* report) {
  return byte_or_zero(field(inside(report), &Report::delimiter));
}
int cleave_report_quote(const cleave_report* report) {
  return byte_or_zero(field(inside(report), &Report::quote));
}
const char* cleave_report_delimiter_text(const cleave_report* report) {
  return report != nullptr ? report->report.delimiter_text.c_str() : nullptr;
}
size_t cleave_report_columns(const cleave_report* report) { return count(inside(report), &Report::columns); }
const char* cleave_report_column(const cleave_report* report, size_t index) {
  return text(item(inside(report), &Report::columns, index));
}

size_t cleave_report_parts(const cleave_report* report) { return count(inside(report), &Report::parts); }
const char* cleave_report_part_path(const cleave_report* report, size_t index) {
  const PartReport* part = item(inside(report), &Report::parts, index);
  return part != nullptr ? part->path.c_str() : nullptr;
}
uint64_t cleave_report_part_rows(const cleave_report* report, size_t index) {
  return field(item(inside(report), &Report::parts, index), &PartReport::rows);
}
uint64_t cleave_report_part_bytes(const cleave_report* report, size_t index) {
  return field(item(inside(report), &Report::parts, index), &PartReport::bytes);
}

size_t cleave_report_set_aside(const cleave_report* report) {
  return count(inside(report), &Report::set_aside);
}
const char* cleave_report_set_aside_path(const cleave_report* report, size_t index) {
  const Error* error = item(inside(report), &Report::set_aside, index);
  return error != nullptr ? error->path().c_str() : nullptr;
}
const char* cleave_report_set_aside_message(const cleave_report* report, size_t index) {
  const Error* error = item(inside(report), &Report::set_aside, index);
  return error != nullptr ? error->what() : nullptr;
}

size_t cleave_report_notes(const cleave_report* report) { return count(inside(report), &Report::notes); }
const char* cleave_report_note(const cleave_report* report, size_t index) {
  return text(item(inside(report), &Report::notes, index));
}
const char* cleave_report_load(const cleave_report* report) {
  return report != nullptr ? report->report.load.c_str() : nullptr;
}

void cleave_cuts_free(cleave_cuts* cuts) { delete cuts; }
uint64_t cleave_cuts_header_end(const cleave_cuts* cuts) { return field(cuts, &cleave_cuts::header_end); }
size_t cleave_cuts_ranges(const cleave_cuts* cuts) { return count(cuts, &cleave_cuts::ranges); }
uint64_t cleave_cuts_begin(const cleave_cuts* cuts, size_t index) {
  return field(item(cuts, &cleave_cuts::ranges, index), &Range::begin);
}
uint64_t cleave_cuts_end(const cleave_cuts* cuts, size_t index) {
  return field(item(cuts, &cleave_cuts::ranges, index), &Range::end);
}
uint64_t cleave_cuts_records(const cleave_cuts* cuts, size_t index) {
  return field(item(cuts, &cleave_cuts::ranges, index), &Range::records);
}
const cleave_report* cleave_cuts_report(const cleave_cuts* cuts) {
  return cuts != nullptr ? &cuts->table : nullptr;
}
