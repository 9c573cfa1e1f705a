#include "job/plan/documents.h"

#include <fmt/core.h>
#include <xxhash.h>

#include "io/document.h"

// Each `fields` is in its type's namespace, where the functions that call it will look.
namespace cleave {

void fields(Format& format, auto field) {
  field("kind", format.kind);
  field("delimiter", format.delimiter);
  field("quote", format.quote);
  field("escape", format.escape);
  field("header", format.header);
  field("skip_lines", format.skip_lines);
  field("skip_last_records", format.skip_last_records);
  field("encoding", format.encoding);
  field("line_end", format.line_end);
  field("max_record_bytes", format.max_record_bytes);
  field("long_delimiter", format.long_delimiter);
  field("escapes_only_in_quotes", format.escapes_only_in_quotes);
  field("header_rows", format.header_rows);
  field("keep_title", format.keep_title);
  field("drop_empty", format.drop_empty);
  field("ragged", format.ragged);
  field("folder_columns", format.folder_columns);
}

void fields(Rule& rule, auto field) {
  field("rows", rule.rows);
  field("size_bytes", rule.size_bytes);
  field("parts", rule.parts);
}

void fields(Compression& compression, auto field) {
  field("codec", compression.codec);
  field("level", compression.level);
}

// The arguments are left out: they have been expanded, and may hold secrets.
void fields(Job& job, auto field) {
  field("format", job.format);
  field("union", job.union_columns);
  field("source_column", job.source_column);
  field("drop_header", job.drop_header);
  field("by", job.by);
  field("drop_key", job.drop_key);
  field("for", job.target);
  field("max_parts", job.max_parts);
  field("output", job.output);
  field("name", job.name_template);
  field("compression", job.compression);
  field("manifest", job.manifest);
  field("overwrite", job.overwrite);
  field("append", job.append);
  field("sync", job.sync);
}

namespace io {

void fields(Entry& entry, auto field) {
  field("path", entry.path);
  field("bytes", entry.size_bytes);
  field("modified_ns", entry.modified_ns);
  field("version", entry.version);
  field("folder_bytes", entry.folder_bytes);
}

}  // namespace io

namespace engine {

void fields(Point& point, auto field) {
  field("input", point.input);
  field("offset", point.offset);
}

void fields(Plan& plan, auto field) {
  field("id", plan.id);
  field("job", plan.job);
  field("rule", plan.rule);
  field("made_in", plan.made_in);
  field("work_folder", plan.work_folder);
  field("inputs", plan.inputs);
  field("one_named_file", plan.one_named_file);
  field("earlier", plan.earlier);
  field("bounds", plan.bounds);
  field("scans", plan.scans);
  field("first_number", plan.first_number);
  field("numbers_per_task", plan.numbers_per_task);
}

void fields(Amount& amount, auto field) {
  field("rows", amount.rows);
  field("bytes", amount.bytes);
}

void fields(Mark& mark, auto field) {
  fields(mark.at, field);
  field("records", mark.records_before);
  fields(mark.before, field);
}

void fields(RangeCounts& counts, auto field) {
  field("marks", counts.marks);
  field("records", counts.records);
  fields(counts.amount, field);
  field("ends_in_quotes", counts.ends_in_quotes);
}

void fields(RangeSummary& range, auto field) {
  fields(range.from, field);
  field("ends_cut_input", range.ends_cut_input);
  field("from_record", range.from_record);
  field("from_quotes", range.from_quotes);
}

void fields(SliceSummary& summary, auto field) { field("stretches", summary.ranges); }

void fields(StagedPart& part, auto field) {
  field("name", part.written.name);
  fields(part.written.amount, field);
  field("stored_bytes", part.written.stored_bytes);
  field("last_record_bytes", part.written.last_record_bytes);
  field("checksum", part.written.checksum);
  field("token", part.token);
}

void fields(Tally::Remarks& remarks, auto field) {
  field("count", remarks.count);
  field("first_input", remarks.first_input);
  field("first_path", remarks.first_path);
}

void fields(TaskReceipt& receipt, auto field) {
  field("parts", receipt.parts);
  field("remarks", receipt.remarks);
  field("overlaps", receipt.overlaps);
  field("bytes_read", receipt.bytes_read);
  field("emit", receipt.emit);
}

namespace {

using io::Json;

// Version 2 only adds fields, but a reader of version 1 would pass over them and write other parts.
constexpr int version = 2;

template <class Document>
constexpr const char* document_name = "plan";
template <>
constexpr const char* document_name<SliceSummary> = "summary";
template <>
constexpr const char* document_name<TaskReceipt> = "receipt";

std::string checksum_of(const Json& body) {
  const std::string text = body.dump();
  return fmt::format("{:016x}", XXH3_64bits(text.data(), text.size()));
}

// Copying and printing JSON recurse, and any file may be named as a plan.
bool is_shallow(int depth, Json::parse_event_t, const Json&) { return depth < 16; }

}  // namespace

template <class Document>
std::string to_text(const Document& document) {
  Document copy = document;
  Json json;
  json["cleave"] = document_name<Document>;
  json["version"] = version;
  json["checksum"] = checksum_of(json["content"] = io::to_stored(copy));
  return json.dump() + '\n';
}

template <class Document>
Document from_text(std::string_view text, const std::string& path) {
  const char* kind = document_name<Document>;
  const Json json = Json::parse(text, is_shallow, false);
  if (!json.contains("cleave") || json["cleave"] != kind || !json.contains("version"))
    throw Error(Code::bad_data, path, fmt::format("is not a {}", kind), "cleave split --plan makes a plan");
  if (json["version"] != 1 && json["version"] != version) {
    throw Error(Code::bad_data, path,
                fmt::format("is a {} of version {}, and this cleave reads up to {}", kind,
                            json["version"].dump(), version),
                "use one cleave on all machines");
  }
  try {
    if (json.at("checksum") == checksum_of(json.at("content"))) {
      Document document;
      io::from_stored(json.at("content"), document);
      return document;
    }
  } catch (const std::invalid_argument&) {
    // A value that no version writes is damage.
  } catch (const Json::exception&) {
    // A field is missing or of another type, which is damage too.
  }
  throw Error(Code::bad_data, path, "is damaged, or has been edited", "plan again");
}

bool is_of_version_1(std::string_view text) {
  return Json::parse(text, is_shallow, false).value("version", 0) == 1;
}

template std::string to_text(const Plan&);
template std::string to_text(const SliceSummary&);
template std::string to_text(const TaskReceipt&);
template Plan from_text(std::string_view, const std::string&);
template SliceSummary from_text(std::string_view, const std::string&);
template TaskReceipt from_text(std::string_view, const std::string&);

}  // namespace engine
}  // namespace cleave
