// --for: the parts that each loader gets, and the statement that loads them.
#include "loaders/targets.h"

#include <fnmatch.h>
#include <regex.h>

#include <algorithm>
#include <random>
#include <set>

#include "io/text.h"
#include "loaders/statements/selection.h"
#include "support/jobs.h"

namespace cleave::test {
namespace {

constexpr uint64_t mebibyte = 1 << 20;
const char* const people = "id,name\n1,Ada\n2,Grace\n3,Edsger\n";
const Texts every_target = {"snowflake", "synapse:DW100c", "redshift:4", "bigquery", "spark", "athena"};

testing::AssertionResult says(const std::string& text, const Texts& words) {
  for (const std::string& word : words) {
    if (text.find(word) == std::string::npos)
      return testing::AssertionFailure() << word << " is not in\n" << text;
  }
  return testing::AssertionSuccess();
}

bool matches(const std::string& regex, const std::string& text) {
  regex_t compiled;
  if (regcomp(&compiled, ("^(" + regex + ")$").c_str(), REG_EXTENDED | REG_NOSUB) != 0)
    throw std::runtime_error("not a regular expression: " + regex);
  const bool found = regexec(&compiled, text.c_str(), 0, nullptr, 0) == 0;
  regfree(&compiled);
  return found;
}

// Rows of 100 bytes that hardly compress, or that compress to almost nothing.
std::string rows_of(size_t size_bytes, bool is_random) {
  static std::mt19937 random(1);
  std::string block;
  // Longer than gzip can look back, so that it can be repeated.
  while (block.size() < 100'000) {
    block += "1,";
    for (int at = 0; at < 97; ++at) block += static_cast<char>('A' + (is_random ? random() % 58 : 0));
    block += '\n';
  }
  std::string text;
  while (text.size() < size_bytes) text += block;
  return text;
}

uint64_t smallest_part(const Report& report) {
  return std::ranges::min(report.parts, {}, &PartReport::bytes).bytes;
}

TEST(Targets, GiveSynapseSixtyPartsForEachNode) {
  const std::pair<const char*, uint64_t> levels[] = {{"synapse:DW100c", 60},
                                                     {"synapse:DW500c", 60},
                                                     {"Synapse:dw1500c", 180},
                                                     {"synapse:DW6000c", 720},
                                                     {"synapse:DW30000c", 3600}};
  for (const auto& [text, parts] : levels) EXPECT_EQ(engine::target_named(text).readers, parts) << text;
}

TEST(Targets, GiveEachFormOfACompactedTreeAStatementThatKnowsItsOwnNeighbours) {
  const Jobs jobs;
  jobs.put("lake/a/1.csv", people);
  jobs.put("lake/b/1.csv", "city;zip\nUlm;89073\n");
  jobs.put("out/b/stray.csv", people);
  const Report report = jobs.run("compact lake --output=out --for=athena");
  EXPECT_TRUE(says(report.load, {"/out/a/'", "/out/b/'"}));
  EXPECT_TRUE(has_note(report, "also has stray.csv"));
  EXPECT_FALSE(has_note(report, "also has part"));
}

TEST(Targets, RefuseWhatMakesNoSense) {
  const Jobs jobs;
  jobs.put("t.csv", people);
  const std::pair<const char*, const char*> cases[] = {
      {"--for=oracle", "snowflake"},
      {"--for=synapse", "DW6000c"},
      {"--for=synapse:DW60x", "DW6000c"},
      {"--for=redshift:0", "slices"},
      {"--for=spark:3", "colon"},
      {"--for=synapse:DW100c --compress=zstd", "cannot load zstd"},
      {"--for=bigquery --name={n}.csv.zst", "cannot load zstd"},
  };
  for (const auto& [flags, words] : cases)
    EXPECT_TRUE(jobs.refuses(std::string("split t.csv --output=out ") + flags, Code::usage, {words}));
  EXPECT_TRUE(jobs.refuses("merge t.csv --for=spark", Code::usage, {"-o FILE"}));
}

TEST(Targets, ChooseTheCodecAndDropTheBom) {
  for (const std::string& target : every_target) {
    const Jobs jobs;
    jobs.put("t.csv", std::string("\xEF\xBB\xBF") + people);
    const Report report = jobs.run("split t.csv --output=out --for=" + target);
    const bool is_plain = target == "bigquery" || target == "spark";
    ASSERT_EQ(report.parts.size(), 1U) << target;
    EXPECT_EQ(is_plain ? jobs.get("out/t_00000.csv") : through("gzip -dc", jobs.get("out/t_00000.csv.gz")),
              people);
  }
}

TEST(Targets, LeaveTheLastWordToFlags) {
  const Jobs jobs;
  jobs.put("t.csv", people);
  const Report report = jobs.run("split t.csv --output=out --for=synapse:DW100c --rows=2 --compress=none");
  EXPECT_EQ(jobs.parts(), Texts({"id,name\n1,Ada\n2,Grace\n", "id,name\n3,Edsger\n"}));
  EXPECT_EQ(report.load.find("GZIP"), std::string::npos);
  EXPECT_TRUE(has_note(report, "2 of 2 parts fall short of the 4 MB"));
  EXPECT_TRUE(says(jobs.run("merge t.csv --output=all.csv --for=snowflake").load,
                   {"COMPRESSION = NONE", "/all[.]csv'"}));
}

TEST(Targets, MakeOnePartForEachReaderOfManyCompressedFiles) {
  const Jobs jobs;
  const std::string file = through("gzip -1", rows_of(2'000'000, true));
  for (int number = 1; number <= 6; ++number) jobs.put("in/t.csv." + std::to_string(number) + ".gz", file);
  const Report report = jobs.run("split in --output=out --for=redshift:8 --no-header");
  EXPECT_EQ(report.parts.size(), 8U);
  EXPECT_EQ(report.rows, 120'000U);
  EXPECT_GE(smallest_part(report), mebibyte);
}

TEST(Targets, PutTheMinimumSizeBeforeTheCount) {
  const Jobs jobs;
  jobs.put("t.csv", rows_of(10'000'000, true));
  const Report report =
      jobs.run("split t.csv --output=out --for=synapse:DW6000c --no-header --compress=none");
  EXPECT_EQ(report.parts.size(), 2U);
  EXPECT_GE(smallest_part(report), 4 * mebibyte);
}

TEST(Targets, KeepTheMinimumWhereTheSampleMisleads) {
  for (const char* destination : {"--output=out", "--filter=cat>/dev/null"}) {
    const Jobs jobs;
    jobs.put("t.csv", rows_of(4'000'000, true) + rows_of(3'000'000, false));
    const Report report = jobs.run(std::string("split t.csv --for=redshift:4 --no-header ") + destination);
    EXPECT_GE(smallest_part(report), mebibyte) << destination;
    EXPECT_EQ(report.rows, 70'000U);
  }
}

TEST(Targets, ReachTheCountWhereTheSampleMisleads) {
  const Jobs jobs;
  jobs.put("t.csv", rows_of(600'000, false) + rows_of(10'000'000, true));
  const Report report = jobs.run("split t.csv --output=out --for=redshift:4 --no-header");
  EXPECT_EQ(report.parts.size(), 4U);
  EXPECT_GE(smallest_part(report), mebibyte);
}

TEST(Targets, FallBackToASizeWhereThereIsNothingToDivide) {
  const Jobs jobs;
  jobs.put("t.csv", people);
  const Report report = jobs.run("split t.csv --output=out --for=redshift:4 --by=name");
  EXPECT_EQ(report.parts.size(), 3U);
  EXPECT_TRUE(has_note(report, "cut at 125000000 bytes"));
}

TEST(Targets, RefuseWhatTheyCannotLoad) {
  const struct {
    std::string text;
    std::string flags;
    Code code;
    Texts words;
  } cases[] = {
      {"id,t\n1,a\n2,\"b\nc\"\n", "--for=athena", Code::bad_data, {"t.csv", "record 3", "Athena"}},
      {"id,t\n1," + std::string(4 * mebibyte, 'x') + "\n",
       "--for=redshift:2",
       Code::limit,
       {"record 2", "4 MB"}},
      {"id,\"a\nb\"\n1,2\n", "--for=snowflake --header", Code::bad_data, {"record 1", "--drop-header"}},
      {"id,t\n1,a\n2,b\x1E\n", "--for=athena", Code::bad_data, {"t.csv", "record 3", "0x1E"}},
      {"id,t\n1,a\n2,b\x1E\n", "--for=athena --by=id", Code::bad_data, {"t.csv", "0x1E"}},
      {"a\nb\x1F\n", "--for=spark --format=lines", Code::bad_data, {"record 2", "0x1F"}},
      {people, "--for=bigquery --escape=\\", Code::bad_data, {"escape"}},
      {people, "--for=redshift:2 --escape=^", Code::bad_data, {"backslash"}},
      {people, "--for=snowflake --quote=~", Code::bad_data, {"quote"}},
      {people, "--for=spark --name=_{n}.csv", Code::bad_data, {"_00000.csv", "--name"}},
  };
  for (const auto& [text, flags, code, words] : cases) {
    const Jobs jobs;
    jobs.put("t.csv", text);
    EXPECT_TRUE(jobs.refuses("split t.csv --output=out " + flags, code, words));
  }
}

TEST(LoadStatement, IsWholeForSnowflake) {
  const Jobs jobs;
  jobs.put("people.csv", people);
  EXPECT_EQ(jobs.run("split people.csv --output=out --rows=1 --for=snowflake").load, R"sql(COPY INTO "PEOPLE"
FROM '@<stage>/out/'
PATTERN = '(.*/)?out/people_0000[0-2][.]csv[.]gz'
FILE_FORMAT = (
  TYPE = CSV COMPRESSION = GZIP
  FIELD_DELIMITER = ',' RECORD_DELIMITER = '\n' SKIP_HEADER = 1
  FIELD_OPTIONALLY_ENCLOSED_BY = '"' ESCAPE = NONE ESCAPE_UNENCLOSED_FIELD = NONE
);)sql");
}

TEST(LoadStatement, DescribesTheseVeryFiles) {
  const std::string tabs = "id\tname\r\n1\tAda\r\n2\tGrace\r\n";
  const std::string tpch = "1|155190|N|\n2|67310|O|\n";
  const std::string json = "{\"id\":1}\n{\"id\":2}\n";
  const struct {
    std::string text;
    std::string flags;
    Texts words;
  } cases[] = {
      {tabs,
       "--for=snowflake --compress=zstd",
       {R"(FIELD_DELIMITER = '\t' RECORD_DELIMITER = '\r\n')", "ZSTD"}},
      {tabs,
       "--for=synapse:DW100c",
       {"FIELDTERMINATOR = '0x09'", "ROWTERMINATOR = '0x0D0A'", "FIRSTROW = 2", "'GZIP'"}},
      {tabs, "--for=redshift:2", {R"(FORMAT CSV QUOTE '"' DELIMITER '\t' IGNOREHEADER 1 GZIP;)"}},
      {tabs,
       "--for=bigquery --drop-header",
       {R"(field_delimiter = '\t')", "skip_leading_rows = 0", "allow_quoted_newlines"}},
      {tabs, "--for=spark", {R"(sep='\t', header=True)", R"(escape='"', multiLine=True)"}},
      {tabs,
       "--for=athena",
       {"`id` string,\n  `name` string\n)", R"('separatorChar' = '\t')", "skip.header.line.count"}},
      {tpch, "--for=snowflake", {"SKIP_HEADER = 0", "ERROR_ON_COLUMN_COUNT_MISMATCH = FALSE"}},
      {tpch, "--for=synapse:DW100c", {"ROWTERMINATOR = '0x7C0A'", "FIRSTROW = 1"}},
      {tpch, "--for=redshift:2", {"\nDELIMITER '|' GZIP;"}},
      {tpch, "--for=bigquery", {"ignore_unknown_values = true"}},
      {tpch, "--for=spark", {".drop('_c3')"}},
      {tpch, "--for=athena", {"`column3` string\n)"}},
      {"1|2|\n3|4|5\n", "--for=synapse:DW100c", {"ROWTERMINATOR = '0x0A'"}},
      {"a|b|c\n1|2|\n", "--for=synapse:DW100c", {"ROWTERMINATOR = '0x0A'"}},
      {json, "--format=jsonl --for=snowflake", {"TYPE = JSON", "MATCH_BY_COLUMN_NAME"}},
      {json, "--format=jsonl --for=redshift:2", {"FORMAT JSON 'auto ignorecase' GZIP;"}},
      {json, "--format=jsonl --for=bigquery", {"format = 'JSON'\n)"}},
      {json, "--format=jsonl --for=spark", {"format='json'\n)"}},
      {json, "--format=jsonl --for=synapse:DW100c", {"FIELDTERMINATOR = '0x1F'", "FIELDQUOTE = '0x1E'"}},
      {people, "--for=snowflake --quote=' --escape=\\", {R"(ENCLOSED_BY = '\'' ESCAPE = '\\')"}},
      {people, "--for=redshift:2 --escape=\\", {"DELIMITER ',' ESCAPE REMOVEQUOTES"}},
      {people, "--for=athena --quote=none", {"ROW FORMAT DELIMITED FIELDS TERMINATED BY ','\n"}},
      {"A b,a-b,`;\n1,2,3\n", "--for=athena", {"`a_b` string,\n  `a_b_2` string,\n  `column3` string"}},
      {people,
       "--for=athena --by=name --drop-key",
       {"PARTITIONED BY (\n  `name` string\n)", "PARTITION (`name` = 'Ada')"}},
      {people,
       "--for=bigquery --by=name --drop-key",
       {"/out/name=*/t_00000.csv'", "WITH PARTITION COLUMNS (`name` STRING);"}},
      {people,
       "--for=spark --by=name --drop-key",
       {"basePath=", "partitionColumnTypeInference.enabled', 'false')"}},
      {"id,a`b\n1,2\n", "--for=bigquery --by=2 --drop-key", {R"((`a\`b` STRING))"}},
      {people, "--for=redshift:2", {"\nREGION '<region>'\n"}},
      {people, "--for=spark --by=name", {"recursiveFileLookup=True"}},
  };
  for (const auto& [text, flags, words] : cases) {
    const Jobs jobs;
    jobs.put("t.csv", text);
    EXPECT_TRUE(says(jobs.run("split t.csv --output=out " + flags).load, words)) << flags;
  }
}

TEST(LoadStatement, HoldsForTheLastRowAsForTheFirst) {
  std::string start;
  while (start.size() < mebibyte) start += "1|155190|N|\n";
  const struct {
    std::string last_row;
    std::string flags;
    Texts words;
  } cases[] = {
      {"2|3|O|\n", "--for=redshift:2", {"\nDELIMITER '|' GZIP;"}},
      {"2|\"a|b\"|O|\n", "--for=redshift:2", {"FORMAT CSV QUOTE '\"' DELIMITER '|'"}},
      {"2|\"a|b\"|O|\n", "--for=redshift:2 --by=3", {"FORMAT CSV QUOTE '\"' DELIMITER '|'"}},
      {"2|3|O|kept\n", "--for=athena", {"`column4` string\n)"}},
      {"2|3|O|kept\n", "--for=athena --by=3", {"`column4` string\n)"}},
      {"2|3|O|kept\\|\n", "--for=athena --escape=\\", {"`column4` string\n)"}},
      {"2|3|O|kept\n", "--for=synapse:DW100c", {"ROWTERMINATOR = '0x0A'"}},
      {"2|\"a\nb\"|O|\n", "--for=spark", {".drop('_c3')"}},
      {"2|\"a\nb\"|O|\n", "--for=spark --by=3", {".drop('_c3')"}},
  };
  for (const auto& [last_row, flags, words] : cases) {
    const Jobs jobs;
    jobs.put("t.csv", start + last_row);
    EXPECT_TRUE(says(jobs.run("split t.csv --output=out --no-header " + flags).load, words)) << flags;
  }
}

TEST(LoadStatement, GivesAthenaEachPartitionWithItsFolder) {
  const Jobs jobs;
  jobs.put("t.csv", "id,Zip Code,State\n1,00501,NY\n2,it's/a:b,NY\n3,,NY\n4,__EMPTY__,NY\n");
  jobs.put("out/Zip Code=earlier/State=CA/old.csv", "id\n0\n");
  const Report report = jobs.run("split t.csv --output=out --for=athena --by=2,3 --drop-key");
  EXPECT_TRUE(says(
      report.load,
      {R"sql(;
ALTER TABLE `t` ADD IF NOT EXISTS
  PARTITION (`zip_code` = '00501', `state` = 'NY') LOCATION 's3://<bucket>/out/Zip Code=00501/State=NY/'
  PARTITION (`zip_code` = '__EMPTY__', `state` = 'NY') )sql",
       "'__EMPTY___', `state` = 'NY') LOCATION 's3://<bucket>/out/Zip Code=__HIVE_DEFAULT_PARTITION__/",
       "(`zip_code` = 'earlier', `state` = 'CA')",
       R"('it\'s/a:b', `state` = 'NY') LOCATION 's3://<bucket>/out/Zip Code=it%27s%2Fa%3Ab/State=NY/';)"}));
  EXPECT_TRUE(has_note(report, "an empty key reads as __EMPTY___"));
}

TEST(LoadStatement, KeepsEachQueryWithinWhatAthenaTakes) {
  const Jobs jobs;
  std::string text = "id,key\n";
  for (int row = 0; row < 1000; ++row) text += "1," + std::string(200, 'k') + std::to_string(row) + '\n';
  jobs.put("t.csv", text);
  const std::string load =
      jobs.run("split t.csv --output=out --for=athena --by=key --drop-key --dry-run").load;
  const std::vector<std::string_view> queries = io::split_at(load, ';');
  ASSERT_EQ(queries.size(), 4U);
  for (const std::string_view query : {queries[1], queries[2]}) {
    EXPECT_TRUE(query.starts_with("\nALTER TABLE"));
    EXPECT_LT(query.size(), 262'144U);
  }
  EXPECT_EQ(std::ranges::count(queries[1], '(') + std::ranges::count(queries[2], '('), 1000);
}

TEST(LoadStatement, LeavesOutEarlierPartsAndStrangers) {
  const std::pair<const char*, Texts> cases[] = {
      {"snowflake", {"out/t_0000[3-5][.]csv'"}},
      {"synapse:DW100c", {"/t_00003.csv',\n", "/t_00004.csv',\n", "/t_00005.csv'\n"}},
      {"redshift:2", {"/t_00003.csv'\n", "/t_00004.csv'\n", "/t_00005.csv'\n"}},
      {"bigquery", {"/t_00003.csv',\n", "/t_00005.csv']"}},
      {"spark", {"/t_00003.csv',\n", "/t_00005.csv']"}},
  };
  for (const auto& [target, words] : cases) {
    const Jobs jobs;
    jobs.put("t.csv", people);
    const std::string command =
        std::string("split t.csv --output=out --rows=1 --compress=none --for=") + target;
    jobs.run(command);
    const std::string load = jobs.run(command + " --append").load;
    EXPECT_TRUE(says(load, words));
    EXPECT_FALSE(says(load, {"t_00002"}));
  }
}

TEST(LoadStatement, WarnsOfFilesThatItCannotLeaveOut) {
  const Jobs jobs;
  jobs.put("t.csv", people);
  jobs.put("out/t_00000.csv.gz.bak", "old");
  jobs.put("out/_SUCCESS", "");
  EXPECT_TRUE(
      has_note(jobs.run("split t.csv --output=out --for=athena --dry-run"), "also has t_00000.csv.gz.bak"));
  EXPECT_TRUE(has_note(jobs.run("split t.csv --output=out --for=redshift:2 --dry-run"),
                       "also loads t_00000.csv.gz.bak"));
}

TEST(LoadStatement, KeepsUsersTextAsText) {
  const std::pair<const char*, const char*> cases[] = {
      {"snowflake", R"(PATTERN = '(.*/)?o\'[*]\\\\\033\u009B/x\'[)];--_00000[.]csv')"},
      {"synapse:DW100c", R"(/o''\*\\%1B%C2%9B/x'');--_00000.csv')"},
      {"redshift:2", R"(/o''*\\\033\302\233/x'');--_00000.csv')"},
      {"bigquery", R"(/o\'*\\\033\u009B/x\');--_00000.csv')"},
      {"spark", R"(/o\'\\*\\\\\033\u009B/x\');--_00000.csv')"},
      {"athena", R"(/o\'*\\\033\u009B/')"},
  };
  for (const auto& [target, words] : cases) {
    const Jobs jobs;
    jobs.put("x');--.csv", people);
    std::string load =
        jobs.run(std::string("split x');--.csv --output=o'*\\\x1B\xC2\x9B --compress=none --for=") + target)
            .load;
    EXPECT_TRUE(says(load, {words}));
    std::erase(load, '\n');
    EXPECT_EQ(printable(load), load);
  }
}

TEST(Selection, MatchesEachNameOnceAndNoOther) {
  const Texts pieces = {"0", "1", "2", "9", "a", ".", "/", "é", "è", "\xC3", "\xA9", "(", "^", "]", "+"};
  std::mt19937 random(7);
  for (int trial = 0; trial < 100; ++trial) {
    std::set<std::string> all;
    for (size_t count = 2 + random() % (trial % 30 == 0 ? 900 : 30); all.size() < count;) {
      std::string name = "p";
      for (auto size = random() % 5; size > 0; --size)
        name += pieces[random() % (trial % 2 == 0 ? 4 : pieces.size())];
      all.insert(name + (random() % 8 == 0 ? std::to_string(all.size()) : ".csv"));
    }
    Texts names = {*all.begin()};
    Texts others;
    for (auto name = std::next(all.begin()); name != all.end(); ++name)
      (random() % 4 == 0 ? others : names).push_back(*name);

    const std::vector<engine::Wildcard> wildcards = engine::cover(names, others);
    const std::string regex = engine::regex_for(names, others);
    for (const std::string& name : all) {
      const bool is_wanted = std::ranges::binary_search(names, name);
      const auto is_match = [&](const engine::Wildcard& wildcard) {
        const std::string glob =
            std::string(wildcard.start) + (wildcard.is_exact ? "" : "*") + std::string(wildcard.end);
        return fnmatch(glob.c_str(), name.c_str(), 0) == 0;
      };
      ASSERT_EQ(std::ranges::count_if(wildcards, is_match), is_wanted ? 1 : 0) << name;
      if (all.size() > 40 && random() % 40 != 0) continue;
      ASSERT_EQ(matches(regex, name), is_wanted) << name << " against " << regex;
    }
  }
}

}  // namespace
}  // namespace cleave::test
