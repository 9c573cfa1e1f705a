// Names, existing output, --by and the limits on parts.
#include <gmock/gmock.h>

#include "api/quantities.h"
#include "support/jobs.h"

namespace cleave::test {
namespace {

using testing::ElementsAre;
using testing::Key;

const std::string three_rows = "id,t\n1,\"a\nb\"\n2,5\" disk\n3,c\n";

class Split : public testing::Test, protected Jobs {
 protected:
  Split() { put("t.csv", three_rows); }
};

TEST_F(Split, KeepsAQuotedLineBreakInOnePart) {
  const Report report = run("split t.csv --output=out --rows=2");
  EXPECT_EQ(files("out"),
            (Files{{"t_00000.csv", "id,t\n1,\"a\nb\"\n2,5\" disk\n"}, {"t_00001.csv", "id,t\n3,c\n"}}));
  EXPECT_THAT(to_json(report), testing::HasSubstr(R"({"path":"out/t_00001.csv","rows":1,"bytes":9})"));
}

TEST_F(Split, MakesOnePartOfAHeaderAlone) {
  put("t.csv", "id,t");
  for (const std::string rule : {"--rows=2", "--size=1KB", "--parts=3"}) {
    run("split t.csv --output=out --overwrite " + rule);
    EXPECT_EQ(parts(), Texts{"id,t\n"}) << rule;
  }
}

TEST_F(Split, NamesPartsAfterTheInput) {
  const std::pair<std::string, std::string> names[] = {
      {"lineitem.tbl.1.gz", "lineitem_00000.tbl"},
      {"a.b.csv --compress=zstd", "a.b_00000.csv.zst"},
      {"{n} --name={stem}-{n:2}", "{n}-00"},
      {"u.tsv t.csv", "part_00000.tsv"},
      {"v.csv --name=x{n:1}.txt.gz", "x0.txt.gz"},
      {"b.log.gz.1", "b_00000.log"},
      {"c.gz.gz", "c_00000"},
  };
  for (const auto& [arguments, name] : names) {
    put(arguments.substr(0, arguments.find(' ')), three_rows);
    EXPECT_EQ(run("split --output=out --rows=9 " + arguments).parts.at(0).path, "out/" + name);
  }
}

TEST_F(Split, RefusesFlagsThatMakeNoSense) {
  for (const std::string flags :
       {"", "--rows=0", "--rows=1 --size=1KB", "--rows=1 --name=x", "--rows=1 --name={n}{n}",
        "--rows=1 --name=a/{n}", "--rows=1 --name={m}{n}", "--rows=1 --name={n:0}",
        "--rows=1 --overwrite --append", "--parts=2 --by=t", "--rows=1 --drop-key", "--rows=1 --delimiter=ab",
        "--rows=1 --delimiter=\"", "--rows=1 --compress=gzip:99", "--rows=1 --simd=none", "--rows=1 --seed=2",
        "--by=t,2", "--rows=1 --name={n}.parquet"}) {
    EXPECT_TRUE(refuses("split t.csv --output=out " + flags, Code::usage)) << flags;
  }
}

TEST_F(Split, RefusesExistingPartsUnderAnyCodec) {
  put("out/t_00007.csv.gz", "old");
  EXPECT_TRUE(refuses("split t.csv --output=out --rows=2", Code::exists,
                      {"t_00007.csv.gz", "--overwrite", "--append"}));
  EXPECT_TRUE(refuses("split t.csv --output=out --rows=2 --dry-run", Code::exists));
}

TEST_F(Split, OverwritesStalePartsAndNothingElse) {
  for (const char* name : {"t8.csv", "t9.csv.zst", "t10.csv", "t12.csv", "t01.csv", "tx.csv", "sub/t1.csv"})
    put("out/" + std::string(name), "old");
  run("split t.csv --output=out --rows=3 --name=t{n:1}.csv --overwrite");
  EXPECT_THAT(files("out"),
              ElementsAre(Key("sub/t1.csv"), Key("t0.csv"), Key("t01.csv"), Key("t12.csv"), Key("tx.csv")));
}

TEST_F(Split, AppendsAfterTheHighestPart) {
  put("out/t_00004.csv.gz", through("gzip", three_rows));
  EXPECT_EQ(run("split t.csv --output=out --rows=3 --append").parts.at(0).path, "out/t_00005.csv");
}

TEST_F(Split, NeverReplacesANamedInput) {
  put("out/part_00000.csv", three_rows);
  std::filesystem::create_symlink("out/part_00000.csv", "link.csv");
  EXPECT_TRUE(refuses("split t.csv link.csv --output=out --rows=1 --overwrite", Code::exists, {"link.csv"}));
  EXPECT_TRUE(refuses("merge t.csv --output=./t.csv --overwrite", Code::exists, {"is an input"}));
}

TEST_F(Split, RefusesADamagedUrlAndShowsNoSignature) {
  EXPECT_TRUE(refuses("split t.csv --output=s3:/lake/out --rows=1", Code::usage, {"slash missing"}));
  for (const std::string command : {"count https:/host/x?sv=1&sig=SECRET%3D&sp=r", "count host/x?sig=SECRET",
                                    "count x?v=1&amp;sig=SECRET", "az://c/x?sv=1&sig=SECRET"}) {
    const Error error = error_of(command).value();
    EXPECT_THAT(error.what() + error.path() + error.cause(),
                testing::AllOf(testing::HasSubstr("sig=..."), testing::Not(testing::HasSubstr("SECRET"))));
  }
}

TEST_F(Split, ADryRunWritesNothing) {
  EXPECT_EQ(run("split t.csv --output=a/out --rows=1 --dry-run").parts.size(), 3);
  EXPECT_THAT(files(), ElementsAre(Key("t.csv")));
}

TEST_F(Split, RefusesARecordThatFitsNoPart) {
  std::string noise;
  for (unsigned step = 1; noise.size() < 4000; step = step * 1664525 + 1013904223)
    noise += std::to_string(step);
  put("t.csv", "id,t\n1,a\n\n2," + noise + "\n");
  EXPECT_TRUE(refuses("split t.csv --output=out --size=1KB", Code::limit, {"t.csv: record 4", "--size"}));
  EXPECT_TRUE(refuses("split t.csv --output=out --size=1KB --compress=gzip", Code::limit,
                      {"t.csv: record 4", "--size"}));
  EXPECT_TRUE(refuses("split t.csv --output=out --size=4", Code::limit, {"--size"}));
}

TEST_F(Split, RefusesTooManyParts) {
  EXPECT_TRUE(refuses("split t.csv --output=out --rows=1 --max-parts=2", Code::limit, {"--max-parts"}));
  EXPECT_TRUE(refuses("split t.csv --output=out --by=t --max-parts=2", Code::limit, {"--max-parts"}));
  EXPECT_TRUE(refuses("split t.csv --output=out --parts=2M", Code::limit, {"--max-parts"}));
}

TEST_F(Split, StopsWhenCancelledAndLeavesNothing) {
  Job job = job_of("split t.csv --output=out --rows=1");
  std::atomic<bool> started = false;
  job.on_progress = [&](const Progress&) { started = true; };
  job.cancelled = [&] { return started.load(); };
  EXPECT_THAT([&] { cleave::run(job); },
              testing::Throws<Error>(testing::Property(&Error::code, Code::cancelled)));
  EXPECT_THAT(files(), ElementsAre(Key("t.csv")));
}

TEST_F(Split, ByKeepsEachValueInOneFolderOfItsOwn) {
  const std::string long_value(300, 'x');
  put("t.csv",
      "id,k\n1,a\n2,../x\n3,\"a\"\n4,\n5,\"\u00E9\n%\"\n6," + long_value + "\n7," + long_value + "y\n8\n");
  EXPECT_TRUE(refuses("split t.csv --output=out --by=K --drop-key", Code::limit, {"record 7", "--drop-key"}));
  run("split t.csv --output=out --by=K");
  Files found = files("out");
  EXPECT_EQ(found.extract("k=a/t_00000.csv").mapped(), "id,k\n1,a\n3,\"a\"\n");
  EXPECT_EQ(found.extract("k=..%2Fx/t_00000.csv").mapped(), "id,k\n2,../x\n");
  EXPECT_EQ(found.extract("k=__HIVE_DEFAULT_PARTITION__/t_00000.csv").mapped(), "id,k\n4,\n8\n");
  EXPECT_EQ(found.extract("k=\u00E9%0A%25/t_00000.csv").mapped(), "id,k\n5,\"\u00E9\n%\"\n");
  EXPECT_THAT(found, testing::UnorderedElementsAre(
                         testing::Pair(testing::StartsWith("k=xxx"), "id,k\n6," + long_value + "\n"),
                         testing::Pair(testing::StartsWith("k=xxx"), "id,k\n7," + long_value + "y\n")));
}

TEST_F(Split, ByNestsAndCountsEachFolderOnItsOwn) {
  put("t.csv", "1,a,7\n2,a,7\n3,b,7\n");
  run("split t.csv --output=out --by=3,2 --rows=1");
  run("split t.csv --output=out --by=3,2 --append");
  EXPECT_EQ(get("out/column3=7/column2=a/t_00002.csv"), "1,a,7\n2,a,7\n");
  EXPECT_EQ(get("out/column3=7/column2=b/t_00001.csv"), "3,b,7\n");
  put("t.csv", "4,c,8\n5,c,8\n");
  run("split t.csv --output=out --by=3,2 --overwrite");
  EXPECT_EQ(files("out"), (Files{{"column3=8/column2=c/t_00000.csv", "4,c,8\n5,c,8\n"}}));
  EXPECT_TRUE(refuses("split t.csv --output=other --by=4", Code::mismatch, {"from 1 to 3"}));
}

TEST_F(Split, ByRefusesAHeaderThatIsOneNameShort) {
  put("t.csv", "a,b\nr1,10,x\nr2,20,y\n");
  EXPECT_TRUE(refuses("split t.csv --output=out --by=b", Code::bad_data, {"one cell more"}));
}

TEST_F(Split, ByNeverMakesAHiddenFolder) {
  put("t.csv", "_id,t\n1,a\n");
  run("split t.csv --output=out --by=_id");
  EXPECT_EQ(run("count out").rows, 1);
}

TEST_F(Split, AFilterGetsPartsInOrderAndCannotSeek) {
  harness.block_bytes = 4;
  Job job = job_of("split t.csv --parts=2 --threads=8");
  job.filter = "{ echo \"$FILE\"; cat; } >> seen";
  engine::run_job(job, harness);
  EXPECT_EQ(get("seen"), "t_00000.csv\nid,t\n1,\"a\nb\"\n2,5\" disk\nt_00001.csv\nid,t\n3,c\n");
}

TEST(Gen, IsSeededAndTheSameOnAnyNumberOfThreads) {
  const Jobs jobs;
  jobs.run("gen --rows=10k --output=a.csv --threads=1");
  jobs.run("gen --rows=10k --output=b.csv.gz --threads=4");
  jobs.run("gen --rows=10k --output=c.csv --seed=2");
  EXPECT_TRUE(jobs.get("a.csv") == through("gzip -dc", jobs.get("b.csv.gz")));
  EXPECT_TRUE(jobs.get("a.csv") != jobs.get("c.csv"));
  EXPECT_EQ(jobs.run("count a.csv").rows, 10'000);
}

TEST(Quantities, ReadAsPeopleTypeThem) {
  for (const char* text : {"2000000", "2_000_000", "2M", "2m", "2000k", "0.002G"})
    EXPECT_EQ(engine::parse_count(text), 2'000'000) << text;
  for (const char* text : {"256MiB", "256M", "256 mib", "0.25G", "268435456B"})
    EXPECT_EQ(engine::parse_size(text), 256 << 20) << text;
  EXPECT_EQ(engine::parse_size("1.5GB"), 1'500'000'000);
  for (const char* text :
       {"", "-1", "1.000", "1,000", "2MB", "M", "1e6", "99999999999999999999", "9999999999T"}) {
    EXPECT_THROW(engine::parse_count(text), Error) << text;
  }
  for (const char* text : {"1XB", "1iB", "1BB", "1BiB", "1MiBs", "1.5"})
    EXPECT_THROW(engine::parse_size(text), Error) << text;
}

}  // namespace
}  // namespace cleave::test
