// key=value folders come back as columns.
#include "support/jobs.h"

namespace cleave::test {
namespace {

class FolderColumns : public testing::Test, protected Jobs {
 protected:
  std::string merge(const std::string& arguments) const {
    run("merge --output=all --overwrite --no-sync " + arguments);
    return get("all");
  }
};

TEST_F(FolderColumns, UndoWhatDropKeyDid) {
  const std::string table = "id,zip\n1,00501\n3,\n2,\"a/b,%\"\n";
  put("t.csv", table);
  run("split t.csv --output=out --by=zip --drop-key");
  EXPECT_EQ(merge("out"), table);
  EXPECT_EQ(merge("out --no-folder-columns"), "id\n1\n3\n2\n");
  EXPECT_EQ(run("verify t.csv --against=out").rows, 3);
}

TEST_F(FolderColumns, AreOnlyThoseBelowWhatWasExpanded) {
  put("in/y=1/m=2/a.csv", "id\n7\n");
  put("in/y=1/b.csv", "id\n8\n");
  EXPECT_EQ(merge("in --source-column=from"), "id,y,m,from\n8,1,,in/y=1/b.csv\n7,1,2,in/y=1/m=2/a.csv\n");
  EXPECT_EQ(merge("in/y=1/*/*.csv"), "id,m\n7,2\n");
  EXPECT_EQ(merge("in/y=1/m=2/a.csv"), "id\n7\n");
}

TEST_F(FolderColumns, GiveWayToAFilesOwnColumn) {
  put("in/day=1/a.csv", "id\n7\n");
  put("in/day=2/a.csv", "Day,id\n02,8\n");
  put("in/day=3/a.csv", "id\n9\n");
  EXPECT_EQ(merge("in"), "id,day\n7,1\n8,02\n9,3\n");
}

TEST_F(FolderColumns, AreNotDoubledWithoutAHeader) {
  put("t.csv", "1,a\n2,b\n");
  run("split t.csv --output=kept --by=2");
  run("split t.csv --output=dropped --by=2 --drop-key");
  EXPECT_EQ(merge("kept"), get("t.csv"));
  EXPECT_EQ(merge("dropped"), get("t.csv"));
}

TEST_F(FolderColumns, CanBeSplitBy) {
  put("in/y=1/m=2/a.csv", "id\n7\n");
  run("split in --output=out --by=m --drop-key");
  EXPECT_EQ(files("out"), (Files{{"m=2/part_00000.csv", "id,y\n7,1\n"}}));
}

TEST_F(FolderColumns, BecomeMembersOfJsonLines) {
  put("in/day=%22/id=1/a.jsonl", "{\"id\":1,\"of\":{\"day\":2}} \n{ }\n{\"d\\u0061y\":[\"id\"]}\n");
  EXPECT_EQ(merge("in"), R"({"id":1,"of":{"day":2},"day":"\""}
{"day":"\"","id":"1"}
{"d\u0061y":["id"],"id":"1"}
)");
  put("in/day=2/a.jsonl", "[1]\n");
  EXPECT_TRUE(refuses("merge in --output=other", Code::bad_data, {"--no-folder-columns"}));
}

TEST_F(FolderColumns, ReachTheTasksOfAPlan) {
  put("in/day=1/a.csv", "id\n7\n");
  run("split in --output=out --rows=5 --plan=plan --tasks=1");
  run("task plan 0");
  run("commit plan");
  EXPECT_EQ(parts(), Texts{"id,day\n7,1\n"});
}

}  // namespace
}  // namespace cleave::test
