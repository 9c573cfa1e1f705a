// Files as people save them: each rule of docs/inputs.md, at the usual block size and at a tiny one.
#include "support/jobs.h"
#include "table/inputs/natural_order.h"

namespace cleave::test {
namespace {

using namespace std::string_literals;

const std::string bom = "\xEF\xBB\xBF";

std::string repeated(const std::string& text, size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

struct Reading {
  const char* name;
  Texts files;
  std::string flags;
  uint64_t rows;
  std::optional<std::string> merged;  // by default, the one file as it is
  std::string note;
};

// clang-format off
const Reading readings[] = {
  {"QuotedLineBreak", {"id,t\n1,\"a\nb\"\n2,\"x \"\"y\"\"\n\"\n"}, "", 2},
  {"QuotesThatAreText", {"id,t\n1,5\" disk\n2,say \"hi\"\n3,\"Help\" live\n"}, "", 3},
  {"SpaceBeforeAQuote", {"id, t\n1, \"a\nb\"\n2, c\n"}, "", 2},
  {"LoneCrIsData", {"id,t\n1,a\rb\n2,c\n"}, "", 2},
  {"CrEndsRecordsIfItEndsTheFirst", {"id,t\r1,\"a\rb\"\r2,b\r\n3,c\n4,d"}, "", 4, "id,t\n1,\"a\rb\"\n2,b\n3,c\n4,d\n"},
  {"DoubledCr", {"id,t\r\r\n1,a\r\r\n2,b\r\r\n"}, "", 2, "id,t\n1,a\n2,b\n"},
  {"WindowsPathIsNoEscape", {"id,t\n1,\"C:\\dir\\\"\n2,\"b\"\n"}, "", 2},
  {"StatedQuoteAcceptsTextAfterIt", {"id,t\n1,\"a\nb\" c\n2,d\n"}, "--quote=\"", 2},
  {"NoQuotes", {"id\tt\n1\t\"Big Al\n2\tb\n"}, "--quote=none", 2},
  {"OtherQuote", {"id,t\n1,'a\nb'\n2,\"\n"}, "--quote='", 2},
  {"Escapes", {"id,t\n1,\"say \\\"hi\\\"\nbye\"\n2,a\\\nb\n"}, "--escape=\\", 2},
  {"EscapedCrIsData", {"id,t\r\n1,a\\\r\n"}, "--escape=\\", 1, "id,t\r\n1,a\\\r\r\n"},
  {"Lines", {"\"a\n\nb,c\n"}, "--format=lines", 3},
  {"OddBytesAndRows", {"id,t\n1,\xE9\0\n#2,b\n3\n4,a,b\n,\n5,c\nid,t\n"s}, "", 7},

  {"Semicolons", {"id;price;t\n1;2,50;\"a\nb\"\n2;3,75;c\n"}, "", 2, {}, "delimiter ';'"},
  {"DecimalCommasWithoutAHeader", {"1;2,50\n2;3,75\n"}, "", 2, {}, "delimiter ';'"},
  {"CommaInANameAboveDecimals", {"item;sum, net\na;2,50\nb;3,75\n"}, "", 2, {}, "delimiter ';'"},
  {"TabsBeatCommasInNames", {"Lima, Peru\t7\nOslo, Norway\t8\n"}, "", 2, {}, "delimiter tab"},
  {"Pipes", {"a|b\n1|x,y\n2|z\n"}, "", 2, {}, "delimiter '|'"},
  {"OneColumnWithAComma", {"city\nOslo\nBern\nLima, Peru\n"}, "", 3, {}, "delimiter none"},
  {"OneColumnOfDecimals", {"price\n1,5\n2,25\n"}, "", 2, {}, "delimiter none"},
  {"StatedDelimiter", {"a^b\n1^\"x\ny\"\n"}, "--delimiter=^", 1},
  {"HivesDelimiter", {"1\x01tea\x02pot\n2\x01milk\n"}, "", 2, {}, "delimiter '\\x01'"},
  {"RareDelimiter", {"a^b\n1^\"x\ny\"\n2^z\n"}, "", 2, {}, "delimiter '^'"},
  {"CaretInCells", {"id,power\n1,x^2\n2,y^3\n"}, "", 2, {}, "delimiter ','"},
  {"LongDelimiter", {"id~|~t\n1~|~\"x\ny\"\n2~|~a|b\n"}, "", 2, {}, "delimiter '~|~', 2 columns"},
  {"DoubledPipes", {"1||a||5\n2||b||6\n"}, "", 2, {}, "delimiter '||', 3 columns"},
  {"PipesAroundEmptyCells", {"1||a|5\n2||b|6\n"}, "", 2, {}, "delimiter '|', 4 columns"},
  {"BrokenBar", {"id\u00A6t\n1\u00A6a\n"}, "", 1, {}, "2 columns"},
  {"StatedLongDelimiter", {"1<\x01>a\n2<\x01>b\n"}, "--delimiter=<\\x01>", 2, {}, "2 columns"},
  {"IntoALongDelimiter", {"id||t\n1||a\n", "t,id\nb,2|\nc|d,3\n"}, "", 3, "id||t\n1||a\n\"2|\"||b\n3||c|d\n"},
  {"OutOfALongDelimiter", {"id,t\n1,a\n", "t~|~id\nb,c~|~2\n"}, "", 2, "id,t\n1,a\n2,\"b,c\"\n"},
  {"SparksEscape", {"id,t\n1,\"say \\\"hi\\\", twice\"\n2,C:\\dir\\\n3,x\n"}, "", 3, {}, "inside quotes"},
  {"SparksEscapeStated", {"id,t\n2,C:\\\n3,x\n"}, "--escape=spark", 2},
  {"SparksEscapeInALaterFile", {"id,t\n1,a\n", "id,t\n2,\"\\\"b\\\", \\\\\"\n"}, "", 2, "id,t\n1,a\n2,\"\"\"b\"\", \\\"\n"},
  {"DoubledQuotesAfterSparksEscape", {"id,t\n1,\"\\\"a\\\" b\"\n", "id,t\n2,\"c \"\"d\"\"\"\n"}, "", 2,
   "id,t\n1,\"\\\"a\\\" b\"\n2,\"c \\\"d\\\"\"\n"},
  {"MySqlsEscape", {"1\tab\\\ncd\t5\n2\tc\t5\n"}, "", 2, {}, "escape \\"},
  {"SingleQuotes", {"id,t\n1,'x,\ny'\n2,'z'\n"}, "", 2, {}, "quote '"},
  {"SingleQuotesInALaterFile", {"id,t\n1,a\n", "id,t\n2,'x,\"y'\n"}, "", 2, "id,t\n1,a\n2,\"x,\"\"y\"\n"},
  {"SepLine", {"sep=;\nid;t\n1;a\n", bom + "\"sep=;\"\r\nid;t\r\n2;b\r\n"}, "", 2, "id;t\n1;a\n2;b\n"},

  {"TextAboveNumbers", {"a,b\nx,-1.5e3\n"}, "", 1},
  {"TextAboveDates", {"a,b\nx,12 Mar 2024\ny,2024-03-12T10:00:00Z\n"}, "", 2},
  {"NumbersAboveNumbers", {"1|155|17|1996-03-13|TRUCK|\n2|67|36|1996-04-12|MAIL|\n"}, "", 2, {}, "no header"},
  {"MoneyAboveMoney", {"a,$1.50\nb,(2.00)\nc,15%\n"}, "", 3},
  {"AddressesAboveAddresses", {"a,a@example.org\nb,b@example.org\n"}, "", 2},
  {"UuidsAboveUuids", {"x,123e4567-e89b-12d3-a456-426614174000\ny,123e4567-e89b-12d3-a456-426614174001\n"}, "", 2},
  {"OneRowOfData", {"1,a\n"}, "", 1},
  {"YearsThatCountUp", {"land,2019,2020,2021\nChad,15,40,7\nPeru,32,9,33\n"}, "", 2},
  {"YearsAboveFiguresThatCountUp", {"land,2019,2020\nChad,120,121\nPeru,70,95\n"}, "", 2},
  {"InfinityInTheFirstRow", {"low,-inf\nmid,1.5\ntop,2.5\n"}, "", 3},
  {"YearsThatCountDown", {"land,2023,2022\nChad,15,40\n"}, "", 1},
  {"PandasSeries", {",0\n0,5\n1,7\n"}, "", 2},
  {"RowNames", {"a,b\nr1,10,x\nr2,20,y\n"}, "", 2, {}, "one cell more"},
  {"UnionMakesNoHeaderOfARow", {"1,a\n2,b\n"}, "--union", 2, {}, "no header"},
  {"JsonLinesByTheirText", {"{\"a\":1,\"b\":\"x\"}\n{\"a\":2}\n", "\n \t\n", "{\"a\":1,\"b\":\"x\"}"}, "", 3,
   "{\"a\":1,\"b\":\"x\"}\n{\"a\":2}\n{\"a\":1,\"b\":\"x\"}\n", "JSON Lines"},
  {"PathsThatEndInABackslash", {"id,dir\n1,C:\\\n2,D:\\\n"}, "", 2},
  {"LaterFileWithOddRows", {"1,a,5\n", "2,b,6\nx\n"}, "", 3, "1,a,5\n2,b,6\nx\n"},
  {"RowsThatAllCountUp", {"1,2\n3,4\n5,6\n"}, "", 3},
  {"DatesAboveNumbers", {"land,2024-01,2024-02\nChad,15,40\n"}, "", 1},
  {"NullsSayNothing", {"NULL,\\N,7\n1,2,NA\n3,5,9\n"}, "", 3},
  {"NamesAboveText", {"name,city\nx,Oslo\n"}, "", 1, {}, "a header"},
  {"NamesInTheStyleOfCode", {"src_zone|destZone\nalpha|beta\n"}, "", 1},
  {"NamesInGerman", {"Vorname;Stadt\nx;Oslo\n"}, "", 1},
  {"LowerCaseAboveCapitals", {"bird,haunt\nWren,Hedge\nTern,Coast\n"}, "", 2},
  {"FilesThatAllStartAlike", {"bird,haunt\nwren,hedge\n", "bird,haunt\ntern,coast\n", "bird,haunt\ncoot,pond\n"}, "", 3,
   "bird,haunt\nwren,hedge\ntern,coast\ncoot,pond\n"},
  {"HeaderThatALaterFileShows", {"bird,wings\n", "bird,wings\nwren,2\n"}, "", 1, "bird,wings\nwren,2\n"},
  {"CodesAboveCodes", {"AB12,tea\nCD34,milk\nEF56,rice\n"}, "", 3, {}, "no header"},
  {"LinksAboveLinks", {"tea;http://example.org/t\nmilk;http://example.org/m\n"}, "", 2},
  {"ValuesThatRecur", {"tea,open\nmilk,open\nrice,open\n"}, "", 3},
  {"RowOfUnits", {"t;temp\ns;[C]\n1;20.5\n", "temp;t\n[C];s\n21.5;2\n"}, "--header-rows=2", 2, "t;temp\ns;[C]\n1;20.5\n2;21.5\n"},
  {"OneWordAboveNumbersIsARow", {"name,score\nx,absent\ny,7\nz,8\n"}, "", 3},
  {"DashesForNullAreARow", {"id,item\n-,-\n1,tea\n"}, "", 2},
  {"StatedNoHeader", {"a,b\n1,2\n"}, "--no-header", 2},
  {"StatedHeader", {"1,7\n2,9\n"}, "--header", 1},
  {"DropHeaderImpliesOne", {"bird,haunt\nwren,hedge\n"}, "--drop-header", 1, "wren,hedge\n"},
  {"UnnamedFirstColumn", {",a,b\n0,5,x\n1,6,y\n"}, "", 2},

  {"Titles", {"Sales in March\n\nid,t,n\n1,a,2\n", "Sales in April,,\n,,\nid,t,n\n2,b,3\n"}, "", 2,
   "id,t,n\n1,a,2\n2,b,3\n", "3 title lines"},
  {"TitleAboveAHeaderKnownByName", {"name,city\nx,Oslo\n", "Contacts\ncity,name\nRome,y\n"}, "", 2, "name,city\nx,Oslo\ny,Rome\n"},
  {"MoreTitlesThanRows", {"a\nb\nc\nd\nid,n\n1,2\n"}, "", 1, "id,n\n1,2\n"},
  {"BlankLinesAboveTheHeader", {"\n\r\nid,t\n1,a\n"}, "", 1, "id,t\n1,a\n"},
  {"ManyBlankLinesAboveTheHeader", {std::string(40'000, '\n') + "id,t\n1,a\n"}, "", 1, "id,t\n1,a\n"},
  {"TitleAboveNames", {"Contacts\nname,city\nx,Oslo\n"}, "", 1, "name,city\nx,Oslo\n"},
  {"Comments", {"# a, b\n#\nid,t\n1,a\n#2,b\n"}, "", 2, "id,t\n1,a\n#2,b\n", "2 title lines"},
  {"CommentsAboveRows", {"#Version: 1\n1\t200\n", "#Version: 1\n2\t404\n"}, "", 2, "1\t200\n2\t404\n"},
  {"CommentsLongerThanTheFirstLook", {repeated("##contig=<ID=1,length=5>\n", 5000) + "#CHROM\tPOS\nX\t70\n"}, "", 1, "#CHROM\tPOS\nX\t70\n"},
  {"KeptTitles", {"## v4\n#CHROM\tPOS\nX\t70\n", "## v5\n#CHROM\tPOS\nY\t9\n"}, "--keep-title", 2, "## v4\n#CHROM\tPOS\nX\t70\nY\t9\n"},
  {"HeaderThatStartsWithAHash", {"#,name\n1,x\n"}, "", 1},
  {"RowsThatAllStartWithAHash", {"#ff0000,1\n#00ff00,2\n"}, "", 2},
  {"UnderlineAndRowCount", {"id,item\n3,x\n", "id,item\r\n--,----\r\n1,tea\r\n\r\n(1 row affected)\r\n\r\n"}, "", 2, "id,item\n3,x\n1,tea\n", "1 closing line"},
  {"RowCountAmongTheRows", {"id\n1\n(1 row)\n2\n"}, "", 3},
  {"RowCountThatAFlagDrops", {"id,t\n1,a\n(1 row)\n"}, "--skip-last=1", 1, "id,t\n1,a\n"},
  {"CtrlZ", {"id,t\r\n1,a\r\n\x1A", "id,t\r\n2,b\x1A", "id,t\x1A", "\x1A"}, "", 2, "id,t\r\n1,a\r\n2,b\r\n", "Ctrl-Z"},
  {"CtrlZAfterASkippedRecord", {"id,t\n1,a\nEND\n\x1A"}, "--skip-last=1", 1, "id,t\n1,a\n"},
  {"LinesOfSpaces", {"  \n", "id,t\n \t \n 1,a\n  "}, "", 1, "id,t\n 1,a\n", "blank lines"},
  {"RowsOfDelimiters", {"id\tt\n\t\n1\ta\n"}, "", 2, {}, "--drop-empty"},
  {"DroppedRowsOfDelimiters", {"id,t\n, \n1,a\n,b\n,\n"}, "--drop-empty", 2, "id,t\n1,a\n,b\n", "2 rows by --drop-empty"},
  {"Trailer", {"id,t\n1,a\nEND\n"}, "", 2, {}, "possible trailer"},
  {"SkipsArePerInput", {"\"a,b\nid,t\n1,a\nEND|1\n\n", "c,d\nid,t\n2,b\nEND|1"}, "--skip=1 --skip-last=1", 2, "id,t\n1,a\n2,b\n"},
  {"SkipOfMoreThanThereIs", {"id,t\n1,a\n"}, "--skip-last=5", 0, "id,t\n"},

  {"Utf16", {"\xFF\xFEi\0,\0t\0\n\0001\0,\0\x0A\x4E\n\0"s}, "", 1, "i,t\n1,\u4E0A\n"},
  {"StatedEncoding", {"id,t\n1,\x95\x5C\n"}, "--encoding=cp932", 1, "id,t\n1,\u8868\n"},

  {"OneOtherEncoding", {"id,t\n1,\xE9\n", "id,t\n2,b\n"}, "", 2, "id,t\n1,\xE9\n2,b\n"},
  {"MixedOnPurpose", {"id,t\n1,\xE9\n", "id,t\n2,\u00E9\n"}, "--encoding=none", 2, "id,t\n1,\xE9\n2,\u00E9\n"},
  {"BomBeatsTheFlag", {"id,t\n1,\xE9\n", bom + "id,t\n2,\u00E9\n"}, "--encoding=cp1252", 2, "id,t\n1,\u00E9\n2,\u00E9\n"},

  {"NoLastLineEnd", {"id,t\n1,a", "id,t\n2,\"b\""}, "", 2, "id,t\n1,a\n2,\"b\"\n", "added a last line end"},
  {"CrlfOfTheFirstRecord", {"id,t\r\n1,a", "id,t\n2,\"b\nc\"\n"}, "", 2, "id,t\r\n1,a\r\n2,\"b\nc\"\r\n"},
  {"LfOfTheFirstRecord", {"id,t\n1,\"a\r\n\"\r\n"}, "", 1, "id,t\n1,\"a\r\n\"\n", "changed 1 line end"},
  {"StatedLineEnd", {"id,t\n1,a\n"}, "--line-end=crlf", 1, "id,t\r\n1,a\r\n"},
  {"FirstBomStays", {bom + "id,t\n1,a\n", bom + "id,t\n2,b\n"}, "", 2, bom + "id,t\n1,a\n2,b\n"},
  {"LaterBomGoes", {"1,a\n", bom + "2,b\n"}, "", 2, "1,a\n2,b\n"},
  {"BlankLines", {"id,t\n\n1,\"a\n\nb\"\n,\n\r\n\n"}, "", 2, "id,t\n1,\"a\n\nb\"\n,\n", "3 blank lines"},
  {"BlankLinesOfOneColumn", {"n\n1\n\n2\n"}, "", 3},
  {"EmptyAndHeaderOnlyFiles", {"", "\n\n", bom, "id,t", "id,t\n1,a", "id,t\n", "\r\n", "id,t\n2,b"}, "", 2, "id,t\n1,a\n2,b\n"},
  {"HeadersSpelledOtherwise", {"id,\u00C5r\n1,a\n", "\"ID\", \u00E5R \n2,b\n"}, "", 2, "id,\u00C5r\n1,a\n2,b\n"},
  {"ColumnsInAnotherOrder", {"id,t\n1,a\n", "t,id\n\"b,c\",2\n\"\",3\nd\n"}, "", 4, "id,t\n1,a\n2,\"b,c\"\n3,\"\"\n,d\n", "by name"},
  {"CrThatComesToStandLast", {"id,t\n1,a\n", "t,id\nb\r,2\n"}, "", 2, "id,t\n1,a\n2,\"b\r\"\n"},
  {"AnotherDelimiter", {"id,t\n1,a\n", "id;t\n2;b,\"c\n3;\"d;e\"\n4;\"f\" g,h\n"}, "", 4,
   "id,t\n1,a\n2,\"b,\"\"c\"\n3,\"d;e\"\n4,\"f g,h\"\n"},
  {"AnotherDelimiterWithEscapes", {"id,t\n1,a\n", "id;t\n2;b,\\\\\n"}, "--quote=none --escape=\\", 2, "id,t\n1,a\n2,b\\,\\\\\n"},
  {"RepeatedNames", {"a,b,a\n1,2,3\n", "b,a,a\n5,4,6\n"}, "", 2, "a,b,a\n1,2,3\n4,5,6\n"},
  {"NamesThatDifferOnlyInCase", {"a,A\n1,2\n", "A,a\n4,3\n"}, "", 2, "a,A\n1,2\n3,4\n"},
  {"Union", {"id,t\n1,a\n", "city;ID\nOslo;2\n", "id,t\n3,c\n"}, "--union", 3, "id,t,city\n1,a,\n2,,Oslo\n3,c,\n"},
  {"UnionOfSingleColumns", {"id\nx\ny\nz,w\n", "name\nv\n"}, "--union", 4, "id,name\nx,\ny,\n\"z,w\",\n,v\n"},
  {"SourceColumn", {"id,t\n1,a\n2\n", "id,t\n3,b\n"}, "--source-column=file", 3, "id,t,file\n1,a,in0.csv\n2,,in0.csv\n3,b,in1.csv\n"},
};

struct Refusal {
  const char* name;
  Texts files;
  std::string flags;
  Code code;
  Texts words;
};

const Refusal refusals[] = {
  {"QuoteNeverClosed", {"id,t\n1,a\n2,\"b\n3,c\n"}, "", Code::bad_data, {"in0.csv: record 3 (line 3, byte 9): quote never closed", "--quote none"}},
  {"QuoteClosedOnlyByTheNextFile", {"id,t\n1,\"a\n", "id,t\n2,b\"\n"}, "", Code::bad_data, {"in0.csv: record 2", "never closed"}},
  {"QuoteNeverClosedInTheHeader", {"id,\"t\n1,a\n"}, "--delimiter=,", Code::bad_data, {"record 1", "never closed"}},
  {"StrayQuoteSwallowsRows", {"id\tt\n1\t\"Big Al\n2\tb\n3\t\"ok\"\n"}, "", Code::bad_data, {"record 2", "--quote none"}},
  {"BackslashBeforeAQuote", {"id,t\n" + repeated("1,a\n", 200) + "1,\"say \\\"hi\\\"\"\n"}, "", Code::bad_data, {"record 202", "--escape"}},
  {"LineAfterTitlesAndQuotedBreaks", {"# a\n\nid,t\n1,\"a\n\nb\"\n\n2,\"c\n"}, "", Code::bad_data, {"record 6 (line 8,"}},
  {"LineWhereCrEndsRecords", {"id,t\r1,\"a\rb\"\r\n2,b\n3,\"c\r"}, "", Code::bad_data, {"record 4 (line 5,"}},
  {"LineInALaterFile", {"id,t\n1,\"a\nb\"\n", "id,t\n2,\"a\nb\"\n3,\"c"}, "", Code::bad_data, {"in1.csv: record 3 (line 4,"}},
  {"OpenQuoteThatHidesTheColumns", {"1\t\"tea\t5\n2\tmilk\t6\n"}, "", Code::bad_data, {"cut off", "--quote none"}},
  {"InnerQuotesNotDoubled", {"id|t\n1|\"a \"b\"\nc\"\n2|\"d\"\n"}, "", Code::bad_data, {"line 2", "not doubled"}},
  {"RecordsThatEndInAControlByte", {"id,t\x1E" "1,a\nb\x1E" "2,c\x1E"}, "", Code::bad_data, {"\\x1E"}},
  {"OneGapOrTwoPipes", {"1||a\n2||b\n"}, "", Code::bad_data, {"'||' or '|'"}},
  {"EscapeAtTheEnd", {"id,t\n" + repeated("1,a\n", 200) + "1,a\\"}, "--escape=\\", Code::bad_data, {"ends in an escape"}},
  {"RecordOverTheLimit", {"id,t\n1,a\n2," + std::string(300, 'x') + "\n"}, "--max-record=100", Code::limit, {"record 3 (line 3, byte 9)", "--max-record"}},
  {"TwoDelimitersAsGood", {"a,b;c\nd,e;f\n"}, "", Code::bad_data, {"--delimiter"}},
  {"RareDelimiterWithAQuotedBreak", {"a:b\n1:\"x\ny\"\n2:z\n"}, "", Code::bad_data, {"':'", "--delimiter"}},
  {"HalfAHeader", {"id,7\n1,8\n2,5\n"}, "", Code::bad_data, {"--header", "--no-header"}},
  {"WordInASeriesOfRows", {"s1,pending\ns2,1.5\ns3,2.5\n"}, "", Code::bad_data, {"--no-header"}},
  {"CommentWithAComma", {"# exported by x, 2020\n1,a\n2,b\n"}, "", Code::bad_data, {"--skip 1"}},
  {"Utf8AmongLatin1", {"id,t\n1,caf\xE9\n", "id,t\n2,caf\xC3\xA9\n"}, "--encoding=latin1", Code::mismatch, {"in1.csv", "garble"}},
  {"LoneYear", {"land,2023\nChad,10\nPeru,14\n"}, "", Code::bad_data, {"--header"}},
  {"NameThatIsAValueToo", {"login,ok\nlogout,ok\n"}, "", Code::bad_data, {"--no-header"}},
  {"OnlyText", {"tea,green\nmilk,white\nrice,brown\n"}, "", Code::bad_data, {"--header or --no-header"}},
  {"TwoFilesThatStartAlike", {"tea,green\nmilk,white\n", "tea,green\nrice,brown\n"}, "", Code::bad_data, {"--no-header"}},
  {"NamesAboveNames", {"name,type\ntitle,text\n"}, "", Code::bad_data, {"--no-header"}},
  {"CountingByChance", {"0,1\n0,5\n1,7\n"}, "", Code::bad_data, {"--no-header"}},
  {"DropHeaderOnARow", {"1,7\n2,9\n"}, "--drop-header", Code::bad_data, {"--header"}},
  {"UnionWithARow", {"id,n\n1,2\n", "3,4\n5,6\n"}, "--union", Code::mismatch, {"in1.csv", "starts with data"}},
  {"Units", {"t;temp\n;[C]\n1;20.5\n"}, "", Code::bad_data, {"line 2", "--header-rows 2"}},
  {"UnitsInALaterFile", {"t;temp\n1;20.5\n", "t;temp\n;[C]\n1;20.5\n"}, "", Code::bad_data, {"in1.csv", "--header-rows 2"}},
  {"OtherUnits", {"t;temp\n;C\n1;20.5\n", "t;temp\n;F\n1;70\n"}, "--header-rows=2", Code::mismatch, {"in1.csv", "'temp'"}},
  {"CommentOrRow", {"#1,a\n2,b\n3,c\n"}, "", Code::bad_data, {"--skip 1", "--skip 0"}},
  {"EscapesOnlyInALaterFile", {"1\t\\N\t5\n", "1\tab\\\ncd\t5\n2\tc\t5\n"}, "", Code::mismatch, {"in1.csv", "--escape"}},
  {"TwoEncodings", {"id,t\n1,\u00E9\n", "id,t\n2,a\n", "id,t\n3,b\n4,\xE9\n"}, "", Code::mismatch, {"in2.csv: is not UTF-8, but in0.csv is"}},
  {"TwoEncodingsOfTheHeader", {"id,\xE9\n1,a\n", "id,\u00E9\n2,a\n"}, "", Code::mismatch, {"in0.csv: is not UTF-8"}},
  {"CommentInJsonLines", {"// exported\n{\"a\":1}\n"}, "--format=jsonl", Code::bad_data, {"line 1", "--skip"}},
  {"GluedJson", {"{\"a\":1}\n", "{\"a\":\"}\"}{\"a\":2}\n"}, "", Code::bad_data, {"in1.csv", "no line break"}},
  {"JsonArray", {"[{\"a\":1},{\"a\":2}]\n"}, "--format=jsonl", Code::bad_data, {"JSON document"}},
  {"RawDeflate", {"\x4B\xCB\x07\x10\x04\x8C\x14\xFE\x00\x19"s}, "--no-header", Code::bad_data, {"not text"}},
  {"OnlyZeros", {"1,a\n", std::string(100, '\0')}, "", Code::bad_data, {"in1.csv", "not text"}},
  {"Prose", {"id,t\n1,a\n", "Notes\nAsk the team\n"}, "", Code::mismatch, {"in1.csv", "leave it out with --exclude"}},
  {"CsvAfterJsonLines", {"{\"a\":1}\n", "id,t\n1,a\n", "{\"a\":2}\n"}, "", Code::mismatch, {"in1.csv: is not JSON Lines"}},
  {"JsonLinesAfterCsv", {"1,a\n", "{\"a\":1,\"b\":2}\n"}, "", Code::mismatch, {"in1.csv: is JSON Lines"}},
  {"JsonDocument", {"{\n  \"a\": 1\n}\n"}, "", Code::bad_data, {"JSON document"}},
  {"TitleAboveOnlyText", {"Birds\nwren,hedge\ntern,coast\ncoot,pond\n"}, "", Code::bad_data, {"--skip 1"}},
  {"TitleWithADelimiter", {"Sales, March\nid,t,n\n1,a,2\n2,b,3\n"}, "", Code::bad_data, {"--skip 1"}},
  {"GroupsAboveTheHeader", {"Details,Values,\ndate,sum,item\n2024-01-05,7,Tea\n"}, "", Code::bad_data, {"--skip 1"}},
  {"BlockOfSettingsAboveTheHeader", {"Report,Sales\nUnit,EUR\n\nid,n\n1,2\n5,3\n"}, "", Code::bad_data, {"--skip 3"}},
  {"FilesThatStartWithOtherText", {"x,Oslo\ny,Bern\n", "z,Rome\n"}, "", Code::bad_data, {"in0.csv", "--no-header"}},
  {"OtherColumns", {"id,t\n1,a\n", "id,city\n2,Oslo\n"}, "", Code::mismatch, {"in1.csv", "has 'city' and lacks 't'", "--union"}},
  {"FewerColumns", {"id,t,n\n1,a,2\n", "id,t\n2,b\n"}, "", Code::mismatch, {"in1.csv", "lacks 'n'"}},
  {"LaterFileWithoutTheHeader", {"id,t\n1,a\n", "2,b\n3,c\n"}, "", Code::mismatch, {"in1.csv", "starts with data"}},
  {"LaterFileWithAHeader", {"1,a\n2,b\n", "id,t\n3,c\n"}, "", Code::mismatch, {"in1.csv", "header"}},
  {"NoHeadersAndAnotherWidth", {"1,a\n", "2,b,c\n"}, "", Code::mismatch, {"in1.csv", "3 columns"}},
  {"NoHeadersAndAnotherDelimiter", {"1,a\n", "2;b\n"}, "", Code::mismatch, {"in1.csv", "';'"}},
  {"LongRowInAnotherOrder", {"id,t\n1,a\n", "t,id\nb,2\nc,d,3\ne,4\n"}, "", Code::bad_data, {"in1.csv: record 3", "3 cells"}},
  {"CellThatCannotBeQuoted", {"id,t\n1,a\n", "id;t\n2;b,c\n"}, "--quote=none", Code::bad_data, {"in1.csv: record 2"}},
  {"SourceColumnThatExists", {"id,t\n1,a\n"}, "--source-column=T", Code::mismatch, {"--source-column"}},
  {"EarlierErrorWins", {"id,t\n1,\"a\n", "x,y\n1,2\n"}, "", Code::bad_data, {"in0.csv"}},
  {"NoBytes", {"", ""}, "", Code::bad_data, {"empty"}},
  {"Parquet", {"id,t\n1,a\n", "PAR1\x15\x04"}, "", Code::bad_data, {"in1.csv", "Parquet"}},
  {"Workbook", {"PK\x03\x04...."}, "", Code::bad_data, {"workbook"}},
  {"Utf16WithoutABom", {"i\0d\0,\0t\0\n\0"s}, "", Code::bad_data, {"--encoding utf-16le"}},
};
// clang-format on

class Reads : public testing::TestWithParam<size_t> {};
class Refuses : public testing::TestWithParam<size_t> {};

TEST_P(Reads, AsPeopleSaveIt) {
  const Reading& reading = readings[GetParam()];
  Jobs jobs;
  for (const size_t block_bytes : {jobs.harness.block_bytes, size_t{1}, size_t{5}}) {
    jobs.harness.block_bytes = block_bytes;
    const Report report = jobs.run("merge " + jobs.put_inputs(reading.files) +
                                   " --output=all --overwrite --no-sync " + reading.flags);
    EXPECT_EQ(jobs.get("all"), reading.merged.value_or(reading.files[0])) << block_bytes;
    EXPECT_EQ(report.rows, reading.rows) << block_bytes;
    EXPECT_TRUE(reading.note.empty() || has_note(report, reading.note))
        << testing::PrintToString(report.notes);
  }
}

TEST_P(Refuses, AndSaysWhy) {
  const Refusal& refusal = refusals[GetParam()];
  Jobs jobs;
  for (const size_t block_bytes : {jobs.harness.block_bytes, size_t{1}, size_t{5}}) {
    jobs.harness.block_bytes = block_bytes;
    EXPECT_TRUE(jobs.refuses("merge " + jobs.put_inputs(refusal.files) + " --output=all " + refusal.flags,
                             refusal.code, refusal.words))
        << block_bytes;
  }
}

INSTANTIATE_TEST_SUITE_P(Input, Reads, testing::Range<size_t>(0, std::size(readings)),
                         [](const auto& test) { return readings[test.param].name; });
INSTANTIATE_TEST_SUITE_P(Input, Refuses, testing::Range<size_t>(0, std::size(refusals)),
                         [](const auto& test) { return refusals[test.param].name; });

TEST(Input, JsonLinesAreKnownByTheirName) {
  const Jobs jobs;
  jobs.put("t.ndjson", "{\"a\":\"\\\",\"}\n{\"a\":1}\n");
  jobs.run("split t.ndjson --output=out --rows=1");
  EXPECT_EQ(jobs.parts(), (Texts{"{\"a\":\"\\\",\"}\n", "{\"a\":1}\n"}));
}

TEST(Input, ASecondPassReadsTheFirstInputAsTheFirstDid) {
  const Jobs jobs;
  // The first file's title is the second's header, and so few rows make --parts read twice.
  const std::string inputs = jobs.put_inputs({"v;w\nSales\nid,t\n1,a\n2,b\n", "v;w\n7;8\n"});
  jobs.run("split " + inputs + " --output=out --union --parts=3");
  EXPECT_EQ(jobs.parts(), (Texts{"id,t,v,w\n1,a,,\n", "id,t,v,w\n2,b,,\n", "id,t,v,w\n,,7,8\n"}));
}

TEST(Input, ALastRowThatLooksLikeATotalIsKeptAndReported) {
  const Jobs jobs;
  const Report report = jobs.run("count " + jobs.put_inputs({"id,n\n1,10\n2,20\n\"Total:\",30\n"}));
  EXPECT_EQ(report.rows, 3);
  EXPECT_TRUE(has_note(report, "may be a total"));
}

TEST(Input, OneFailureNamesEveryBadFileAndGoesByMostFiles) {
  const Jobs jobs;
  const std::string good = "id,t\n1,a\n";
  const std::string inputs =
      jobs.put_inputs({"id,city\n1,x\n", good, "id,t\n1,\"a\n", good, "PK\x03\x04", "\x1F\x8B\x08", good});
  for (const std::string command : {"count ", "inspect ", "merge --output=all "}) {
    const Error error = jobs.error_of(command + inputs).value();
    Texts paths = {error.path()};
    for (const Error& other : error.others()) paths.push_back(other.path());
    EXPECT_EQ(paths, (Texts{"in0.csv", "in2.csv", "in4.csv", "in5.csv"})) << command;
  }
}

TEST(Input, AHeaderMayBeLongerThanTheFirstLook) {
  std::string header = "c0";
  std::string row = "7";
  for (int column = 1; column < 20'000; ++column) {
    header += ",c" + std::to_string(column);
    row += ",7";
  }
  EXPECT_EQ(Jobs().merged({header + "\n" + row + "\n", header + "\n" + row}),
            header + "\n" + row + "\n" + row + "\n");
}

TEST(Input, AnEndlessExpansionMeetsTheRecordLimit) {
  const Jobs jobs;
  jobs.put("t.gz", through("gzip", "id,t\n1,a\n2," + std::string(8'000'000, 'x')));
  EXPECT_TRUE(jobs.refuses("count t.gz --max-record=1MB", Code::limit, {"t.gz: record 3", "--max-record"}));
}

class Listing : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* name :
         {"day10.csv", "day2.csv", "day2/x.csv", "a/b/c.csv", "a/d.txt", "_SUCCESS", ".tmp/e.csv"}) {
      jobs_.put("in/"s + name, "file\n"s + name + "\n");
    }
  }
  std::string order(const std::string& arguments) const {
    jobs_.run("merge --output=all --overwrite --drop-header " + arguments);
    return jobs_.get("all");
  }
  Jobs jobs_;
};

TEST_F(Listing, FoldersExpandInNaturalOrderWithoutHiddenNames) {
  EXPECT_EQ(order("in"), "a/b/c.csv\na/d.txt\nday2/x.csv\nday2.csv\nday10.csv\n");
  EXPECT_TRUE(has_note(jobs_.run("count in/"), "2 hidden names"));
}

TEST_F(Listing, NotesAndScriptsAreNoInputsUnlessNamed) {
  for (const char* name : {"README", "ReadMe.txt", "notes.md", "load.sh", "a.csv.sha256", "LICENSE",
                           "licenses.csv", "readme.csv"})
    jobs_.put("mixed/"s + name, "file\n"s + name + "\n");
  EXPECT_EQ(order("mixed --header"), "licenses.csv\nreadme.csv\n");
  EXPECT_EQ(order("mixed/* --header --include=*"), "licenses.csv\nreadme.csv\n");
  EXPECT_EQ(order("mixed mixed/load.sh --header --include=*.md"), "notes.md\nload.sh\n");
  EXPECT_TRUE(has_note(jobs_.run("count mixed --header"), "6 files named like notes"));
}

TEST_F(Listing, ArgumentsKeepTheirOrder) {
  EXPECT_EQ(order("in/day10.csv in/_SUCCESS in/a/b"), "day10.csv\n_SUCCESS\na/b/c.csv\n");
}

TEST_F(Listing, GlobsAndFiltersChooseFiles) {
  EXPECT_EQ(order("in/*.csv"), "day2.csv\nday10.csv\n");
  EXPECT_EQ(order("in/**/[cx].csv"), "a/b/c.csv\nday2/x.csv\n");
  EXPECT_EQ(order("i?/a/*"), "a/b/c.csv\na/d.txt\n");
  EXPECT_EQ(order("in --include=*.csv --exclude=day2 --exclude=a/b/*"), "day2.csv\nday10.csv\n");
}

TEST_F(Listing, WhatAGlobOrAFilterRulesOutIsNeverLookedAt) {
  std::filesystem::create_symlink("nowhere", "in/a/broken");
  EXPECT_EQ(jobs_.error_of("count in").value().path(), "in/a/broken");
  EXPECT_EQ(order("in/*.csv"), "day2.csv\nday10.csv\n");
  EXPECT_EQ(order("in/a --exclude=broken"), "a/b/c.csv\na/d.txt\n");
}

TEST_F(Listing, AnExistingPathIsNeverAGlob) {
  jobs_.put("in/day*.csv", "file\nstar\n");
  EXPECT_EQ(order("in/day*.csv"), "star\n");
}

TEST_F(Listing, NamesComeFromAList) {
  jobs_.put("list", "in/day10.csv\r\n\r\nin/a/b\r\n");
  EXPECT_EQ(order("in/day2.csv --files-from=list"), "day2.csv\nday10.csv\na/b/c.csv\n");
  jobs_.put("list", "in/day2.csv\0in/day10.csv\0"s);
  EXPECT_EQ(order("--files-from=list"), "day2.csv\nday10.csv\n");
}

TEST_F(Listing, WhatMatchesNothingIsAnError) {
  EXPECT_TRUE(jobs_.refuses("count in absent.csv", Code::not_found, {"absent.csv"}));
  EXPECT_TRUE(jobs_.refuses("count in in/*.tsv", Code::not_found, {"in/*.tsv"}));
  EXPECT_TRUE(jobs_.refuses("count in --include=none", Code::not_found, {"in"}));
}

TEST_F(Listing, TheJobsOwnOutputIsNoInput) {
  for (int round = 0; round < 2; ++round)
    EXPECT_EQ(jobs_.run("merge in --output=./in/a/../all.csv --overwrite").rows, 5);
  std::filesystem::remove("in/all.csv");
  for (int round = 0; round < 2; ++round)
    EXPECT_EQ(jobs_.run("split in --output=in/a --rows=2 --overwrite").rows, 5);
}

TEST_F(Listing, ADatedFileBesideThePartsIsAnInput) {
  jobs_.put("in/part_20240131.csv", "file\ndated\n");
  EXPECT_EQ(jobs_.run("split in --output=in --rows=9").rows, 6);
}

TEST_F(Listing, AFileThatVanishesIsNamed) {
  struct Remover final : io::Faults {
    io::Verdict before(const io::Call& call) override {
      if (call.op == io::Op::open && call.path == "in/a/b/c.csv") std::filesystem::remove("in/day2.csv");
      return {};
    }
  } remover;
  jobs_.harness.faults = &remover;
  EXPECT_EQ(jobs_.error_of("merge in --output=all").value().path(), "in/day2.csv");
  EXPECT_FALSE(std::filesystem::exists("all"));
}

TEST(NaturalOrder, HoldsAcrossTheBatchesThatThreadsShare) {
  constexpr size_t count = 10'000;
  // Only the last batch shows that the names do not all start alike.
  const auto name = [](size_t number) {
    return (number + 1 < count ? "in/day" : "in/z") + std::to_string(number);
  };
  std::vector<io::Entry> files;
  for (size_t at = 0; at + 1 < count; ++at) files.push_back({name(at * 7 % (count - 1))});
  files.push_back({name(count - 1)});
  io::Context context({.threads = 4});
  engine::sort_naturally(files, 3, &context);
  for (size_t at = 0; at < count; ++at) ASSERT_EQ(files[at].path, name(at));
}

}  // namespace
}  // namespace cleave::test
