// One function for each loader. Text in <angle brackets> is for the user to fill in.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "io/text.h"
#include "loaders/statements/literals.h"
#include "loaders/statements/load.h"
#include "loaders/statements/partitions.h"
#include "loaders/statements/selection.h"
#include "simd/classes.h"

namespace cleave::engine {
namespace {

using Codec = Compression::Codec;
using Lines = std::vector<std::string>;
using Store = Location::Store;

// Stand-ins, for loaders that cannot be told that there is no delimiter, quote or escape.
constexpr char unused_delimiter = '\x1F';
std::string delimiter_or_stand_in(const simd::Dialect& dialect) {
  return std::string(dialect.delimiter.value_or(unused_delimiter).text());
}
char unused_beside(const simd::Dialect& dialect) { return dialect.delimiter == '\x1E' ? '\x1D' : '\x1E'; }

std::string joined(const Lines& items, std::string_view between) {
  std::string text;
  for (const std::string& item : items) text.append(&item == items.data() ? "" : between).append(item);
  return text;
}

const char* codec_word(Codec codec) {
  return codec == Codec::gzip ? "GZIP" : codec == Codec::zstd ? "ZSTD" : "NONE";
}

std::string s3_url(const Location& folder) {
  return fmt::format("s3://{}/{}", folder.store == Store::s3 ? folder.bucket : "<bucket>", folder.key);
}

// `special` is what the loader's wildcards let a backslash protect.
std::string spelled(std::string_view folder, const Wildcard& wildcard, std::string_view special) {
  return with_backslashes(std::string(folder).append(wildcard.start), special) +
         (wildcard.is_exact ? "" : "*") + with_backslashes(wildcard.end, special);
}

Lines lost_folder_columns(const LoadSpec& load) {
  if (load.folder_columns.empty()) return {};
  return {fmt::format("the statement does not load {}, which only the names of folders hold",
                      joined(load.folder_columns, ", "))};
}

Lines snowflake_format(const FileForm& form) {
  const auto or_none = [](std::optional<char> character) {
    return character ? backslash_string(*character) : "NONE";
  };
  Lines options = {
      fmt::format("TYPE = {} COMPRESSION = {}", form.is_json ? "JSON" : "CSV", codec_word(form.codec))};
  if (form.is_json) return options;
  options.push_back(
      fmt::format("FIELD_DELIMITER = {} RECORD_DELIMITER = {} SKIP_HEADER = {}",
                  form.dialect.delimiter ? backslash_string(form.dialect.delimiter->text()) : "NONE",
                  backslash_string(form.crlf ? "\r\n" : "\n"), form.has_header ? 1 : 0));
  options.push_back(
      fmt::format("FIELD_OPTIONALLY_ENCLOSED_BY = {0} ESCAPE = {1} ESCAPE_UNENCLOSED_FIELD = {1}",
                  or_none(form.dialect.quote), or_none(form.dialect.escape)));
  if (form.ends_in_delimiter) options.emplace_back("ERROR_ON_COLUMN_COUNT_MISMATCH = FALSE");
  return options;
}

Statement snowflake(const LoadSpec& load) {
  const Location& folder = load.folder;
  std::string table = load.table;
  // A quoted name is taken as it is, and Snowflake keeps unquoted ones in capitals.
  for (char& letter : table) letter = letter >= 'a' ? static_cast<char>(letter - 'a' + 'A') : letter;
  const std::string from = folder.store == Store::local ? "@<stage>/" + folder.key
                           : folder.store == Store::s3
                               ? s3_url(folder)
                               : fmt::format("azure://{}/{}/{}", folder.blob_host, folder.bucket, folder.key);
  Lines lines = {fmt::format("COPY INTO \"{}\"", table), "FROM " + backslash_string(from)};
  if (folder.store != Store::local) lines.emplace_back("STORAGE_INTEGRATION = <integration>");
  // The pattern is matched against the whole path, whose start depends on the stage.
  lines.push_back("PATTERN = " + backslash_string("(.*/)?" + regex_literal(folder.key) +
                                                  regex_for(load.names, load.others)));
  lines.push_back(fmt::format("FILE_FORMAT = (\n  {}\n)", joined(snowflake_format(load.form), "\n  ")));
  if (load.form.is_json) lines.emplace_back("MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE");
  return {joined(lines, "\n") + ';', lost_folder_columns(load)};
}

Statement synapse(const LoadSpec& load) {
  const Location& folder = load.folder;
  const FileForm& form = load.form;
  const std::string url = folder.store == Store::azure
                              ? fmt::format("https://{}/{}/{}", folder.host, folder.bucket, folder.key)
                              : "https://<account>.blob.core.windows.net/<container>/" + folder.key;
  Lines urls;
  for (const Wildcard& wildcard : cover(load.names, load.others))
    urls.push_back(tsql_url(spelled(url, wildcard, "\\*")));
  const std::string delimiter = delimiter_or_stand_in(form.dialect);
  Lines options = {
      "FILE_TYPE = 'CSV'", "CREDENTIAL = (IDENTITY = 'Managed Identity')",
      "FIELDTERMINATOR = " + tsql_bytes(delimiter),
      "FIELDQUOTE = " + tsql_bytes(std::string{form.dialect.quote.value_or(unused_beside(form.dialect))}),
      // Always in hexadecimal, since '\n' would mean CR LF.
      "ROWTERMINATOR = " +
          tsql_bytes((form.ends_in_delimiter ? delimiter : "") + (form.crlf ? "\r\n" : "\n")),
      fmt::format("FIRSTROW = {}", form.has_header ? 2 : 1)};
  if (form.codec == Codec::gzip) options.emplace_back("COMPRESSION = 'GZIP'");
  return {fmt::format("COPY INTO [{}]\nFROM {}\nWITH (\n  {}\n);", load.table, joined(urls, ",\n  "),
                      joined(options, ",\n  ")),
          lost_folder_columns(load)};
}

std::string redshift_format(const FileForm& form) {
  const simd::Dialect& dialect = form.dialect;
  const std::string delimiter = "DELIMITER " + redshift_string(delimiter_or_stand_in(dialect));
  Lines options;
  if (form.is_json) {
    options = {"FORMAT JSON 'auto ignorecase'"};
  } else if (dialect.escape) {
    options = {delimiter, dialect.quote ? "ESCAPE REMOVEQUOTES" : "ESCAPE"};
  } else if (dialect.quote) {
    options = {"FORMAT CSV QUOTE " + redshift_string(*dialect.quote), delimiter};
  } else {
    options = {delimiter};
  }
  if (form.has_header) options.emplace_back("IGNOREHEADER 1");
  if (form.codec != Codec::none) options.emplace_back(codec_word(form.codec));
  return joined(options, " ");
}

// Redshift takes one prefix or one manifest a statement.
Statement redshift(const LoadSpec& load) {
  const std::string region = redshift_string(load.folder.region.empty() ? "<region>" : load.folder.region);
  const auto copy = [&](const std::string& from) {
    return fmt::format("COPY \"{}\"\nFROM {}\nIAM_ROLE default\nREGION {}\n{};", load.table, from, region,
                       redshift_format(load.form));
  };
  Lines notes = lost_folder_columns(load);
  if (load.form.ends_in_delimiter && load.form.dialect.quote && !load.form.dialect.escape)
    notes.emplace_back("rows are quoted and end in a delimiter, so the table needs a spare last column");
  if (!load.manifest_url.empty()) return {copy(redshift_string(load.manifest_url) + " MANIFEST"), notes};
  Lines copies;
  std::string caught;
  for (const Wildcard& prefix : cover(load.names, load.others, false)) {
    copies.push_back(copy(redshift_string(s3_url(load.folder).append(prefix.start))));
    if (const Names others = starting_with(load.others, prefix.start); !others.empty())
      caught = others.front();
  }
  if (!caught.empty())
    notes.push_back(fmt::format("the statement also loads {}; move it away, or pass --manifest", caught));
  return {joined(copies, "\n"), notes};
}

Statement bigquery(const LoadSpec& load) {
  const FileForm& form = load.form;
  const std::string url = "gs://<bucket>/" + load.folder.key;
  Lines urls;
  for (const Wildcard& wildcard : cover(load.names, load.others))
    urls.push_back(backslash_string(spelled(url, wildcard, "")));
  Lines options = {fmt::format("uris = [{}]", joined(urls, ",\n    ")),
                   form.is_json ? "format = 'JSON'" : "format = 'CSV'"};
  if (form.codec == Codec::gzip) options.emplace_back("compression = 'GZIP'");
  if (!form.is_json) {
    options.push_back("field_delimiter = " + backslash_string(delimiter_or_stand_in(form.dialect)));
    options.push_back("quote = " + (form.dialect.quote ? backslash_string(*form.dialect.quote) : "''"));
    options.push_back(fmt::format("skip_leading_rows = {}", form.has_header ? 1 : 0));
  }
  if (form.dialect.quote) options.emplace_back("allow_quoted_newlines = true");
  if (form.ends_in_delimiter) options.emplace_back("ignore_unknown_values = true");
  // Without a type BigQuery infers one, and 00501 becomes 501.
  Lines keys;
  for (const std::string& column : load.folder_columns) keys.push_back(bigquery_name(column) + " STRING");
  if (!keys.empty()) options.push_back("hive_partition_uri_prefix = " + backslash_string(url));
  return {fmt::format("LOAD DATA INTO `<dataset>.{}`\nFROM FILES (\n  {}\n){};", load.table,
                      joined(options, ",\n  "),
                      keys.empty() ? "" : fmt::format("\nWITH PARTITION COLUMNS ({})", joined(keys, ", ")))};
}

// Hadoop's * stops at a slash, so each folder gets wildcards of its own.
Lines spark_paths(const LoadSpec& load) {
  constexpr std::string_view special = "\\*?[]{}";
  std::map<std::string_view, Lines> names_in;
  for (const std::string& name : load.names) names_in[io::folder_of(name)].push_back(name);
  if (names_in.size() > 1 && load.others.empty())
    return {backslash_string(with_backslashes(load.folder.path, special))};
  Lines paths;
  for (const auto& [folder, names] : names_in) {
    for (const Wildcard& wildcard : cover(names, load.others))
      paths.push_back(backslash_string(spelled(load.folder.path, wildcard, special)));
  }
  return paths;
}

Statement spark(const LoadSpec& load) {
  const FileForm& form = load.form;
  const simd::Dialect& dialect = form.dialect;
  Lines arguments = {fmt::format("[{}]", joined(spark_paths(load), ",\n   ")),
                     form.is_json ? "format='json'" : "format='csv'"};
  if (!form.is_json) {
    arguments.push_back(fmt::format("sep={}, header={}", backslash_string(delimiter_or_stand_in(dialect)),
                                    form.has_header ? "True" : "False"));
    arguments.push_back(dialect.quote ? fmt::format("quote={}, escape={}, multiLine=True",
                                                    backslash_string(*dialect.quote),
                                                    backslash_string(dialect.escape.value_or(*dialect.quote)))
                                      : "quote=''");
  }
  if (!load.folder_columns.empty()) {
    arguments.push_back("basePath=" + backslash_string(load.folder.path));
  } else if (std::ranges::any_of(load.names, [](const auto& name) { return !io::folder_of(name).empty(); })) {
    arguments.emplace_back("recursiveFileLookup=True");
  }
  // The reader has no option of its own to keep 00501 from becoming 501.
  const char* keys_as_text =
      "spark.conf.set('spark.sql.sources.partitionColumnTypeInference.enabled', 'false')\n";
  return {fmt::format("{}df = spark.read.load(\n  {}\n){}", load.folder_columns.empty() ? "" : keys_as_text,
                      joined(arguments, ",\n  "),
                      form.ends_in_delimiter ? fmt::format(".drop('_c{}')", form.columns.size() - 1) : "")};
}

// Each name plain, and unlike those that are `taken`.
Lines athena_names(Names columns, std::set<std::string>& taken) {
  Lines names;
  for (const std::string& column : columns) {
    std::string name = plain_name(column);
    if (name.empty()) name = fmt::format("column{}", names.size() + 1);
    while (!taken.insert(name).second) name += fmt::format("_{}", names.size() + 1);
    names.push_back(std::move(name));
  }
  return names;
}

std::string athena_columns(Names names) {
  Lines declared;
  for (const std::string& name : names) declared.push_back(fmt::format("`{}` string", name));
  return joined(declared, ",\n  ");
}

std::string athena_row_format(const simd::Dialect& dialect) {
  const std::string delimiter = backslash_string(delimiter_or_stand_in(dialect));
  if (!dialect.quote) {
    return "ROW FORMAT DELIMITED FIELDS TERMINATED BY " + delimiter +
           (dialect.escape ? " ESCAPED BY " + backslash_string(*dialect.escape) : "");
  }
  // Left to itself, this SerDe takes a backslash for an escape.
  return fmt::format(
      "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'\n"
      "WITH SERDEPROPERTIES ('separatorChar' = {}, 'quoteChar' = {}, 'escapeChar' = {})",
      delimiter, backslash_string(*dialect.quote),
      backslash_string(dialect.escape.value_or(unused_beside(dialect))));
}

Statement athena(const LoadSpec& load) {
  const FileForm& form = load.form;
  std::set<std::string> taken;
  const Lines partitions = athena_names(load.folder_columns, taken);
  const Names columns = Names(form.columns).first(form.columns.size() - (form.ends_in_delimiter ? 1 : 0));
  Lines lines = {fmt::format("CREATE EXTERNAL TABLE `{}` (\n  {}\n)", load.table,
                             athena_columns(athena_names(columns, taken)))};
  if (!partitions.empty())
    lines.push_back(fmt::format("PARTITIONED BY (\n  {}\n)", athena_columns(partitions)));
  lines.push_back(athena_row_format(form.dialect));
  lines.push_back("LOCATION " + backslash_string(s3_url(load.folder)));
  if (form.has_header) lines.emplace_back("TBLPROPERTIES ('skip.header.line.count' = '1')");
  Statement statement{joined(lines, "\n") + ';'};
  if (!partitions.empty()) add_athena_partitions(load, partitions, s3_url(load.folder), statement);
  if (!load.others.empty()) {
    statement.notes.push_back(
        fmt::format("Athena reads a whole folder, so the table also has {}{}", load.others.front(),
                    load.others.size() == 1 ? "" : fmt::format(" and {} more", load.others.size() - 1)));
  }
  return statement;
}

}  // namespace

Statement statement_for(Loader loader, const LoadSpec& load) {
  switch (loader) {
    case Loader::snowflake:
      return snowflake(load);
    case Loader::synapse:
      return synapse(load);
    case Loader::redshift:
      return redshift(load);
    case Loader::bigquery:
      return bigquery(load);
    case Loader::spark:
      return spark(load);
    case Loader::athena:
      break;
  }
  return athena(load);
}

std::string stand_ins(Loader loader, const FileForm& form) {
  const simd::Dialect& dialect = form.dialect;
  const bool reads_json = form.is_json && loader != Loader::synapse && loader != Loader::athena;
  std::string bytes;
  if (!dialect.delimiter && loader != Loader::snowflake && !reads_json) bytes += unused_delimiter;
  if ((loader == Loader::synapse && !dialect.quote) ||
      (loader == Loader::athena && dialect.quote && !dialect.escape))
    bytes += unused_beside(dialect);
  return bytes;
}

std::optional<std::string> find_unloadable(Loader loader, const simd::Dialect& dialect) {
  const std::string delimiter = delimiter_or_stand_in(dialect);
  if (!simd::is_ascii(delimiter + dialect.quote.value_or(0) + dialect.escape.value_or(0)))
    return "a delimiter, quote or escape outside ASCII";
  if (delimiter.size() > 1 && loader != Loader::snowflake && loader != Loader::synapse &&
      loader != Loader::spark)
    return "a delimiter of several bytes";
  if (dialect.escapes_only_in_quotes && loader != Loader::spark)
    return "an escape that holds only inside quotes";
  const bool has_odd_quote = dialect.quote && dialect.quote != '"' && dialect.quote != '\'';
  if (loader == Loader::snowflake && has_odd_quote) return "a quote other than \" or '";
  if (!dialect.escape) return std::nullopt;
  if (loader == Loader::synapse || loader == Loader::bigquery) return "files with an escape character";
  if (loader == Loader::spark && !dialect.quote) return "an escape character without quotes";
  if (loader == Loader::redshift && dialect.escape != '\\') return "an escape other than a backslash";
  if (loader == Loader::redshift && has_odd_quote) return "an escape with a quote other than \" or '";
  return std::nullopt;
}

}  // namespace cleave::engine
