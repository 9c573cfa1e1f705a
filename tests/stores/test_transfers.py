"""Every command reads and writes a store as it does a folder."""

import gzip
import json
import re
from dataclasses import replace

from harness import (
    HEADER,
    StoreTest,
    is_completion,
    is_download,
    is_listing,
    is_segment,
    parts_of,
    rows,
    table,
)
from proxy import Reply
from servers import Azurite, Minio


class Reading(StoreTest):
    def test_mixes_objects_and_local_files_in_the_order_given(self):
        inputs = [
            self.put("b.csv", table(0, 2)),
            self.write("a.csv", table(2, 4)),
            self.put("empty.csv", b""),
        ]
        inputs.append(self.put("c.csv.gz", gzip.compress(table(4, 6))))
        self.assertEqual(self.cleave("merge", *inputs), table(0, 6))

    def test_expands_prefixes_and_globs_without_placeholders_or_hidden_names(self):
        for number, key in enumerate(["in/2.csv", "in/10.csv", "in/sub/1.csv"]):
            self.put(key, table(number, number + 1))
        for key in ("in/_SUCCESS", "in/.tmp/1.csv", "inside.csv"):
            self.put(key, b"not,the,same,table\n")
        self.put("in/hollow/", b"")
        if self.server.scheme == "s3":
            self.put("in/sub_$folder$", b"")
        else:
            self.server.put(f"{self.bucket}/in/sub", b"", {"x-ms-meta-hdi_isfolder": "true"})
        for pattern, expected in {
            "in": (0, 3),
            "in/": (0, 3),
            "in/*.csv": (0, 2),
            "in/?.csv": (0, 1),
            "in/**/1.csv": (2, 3),
            "in/sub": (2, 3),
        }.items():
            with self.subTest(pattern):
                self.assertEqual(self.cleave("merge", self.url(pattern)), table(*expected))
        for placeholder in ("in/hollow/", "in/sub_*"):
            self.assertIn("no file", self.failure("count", self.url(placeholder)))

    def test_follows_a_listing_past_a_thousand_objects_on_few_connections(self):
        for number in range(1050):
            self.put(f"in/{number}.csv", table(number, number + 1))
        limited = ["sh", "-c", 'ulimit -n 256 && exec "$@"', "-"]
        self.assertEqual(self.cleave("merge", self.url("in"), prefix=limited), table(0, 1050))

    def test_goes_on_after_a_page_that_is_empty(self):
        self.put("in/1.csv", table(0, 3))
        proxy = self.use_proxy()
        empty = {
            "s3": b"<ListBucketResult><IsTruncated>true</IsTruncated>"
            b"<NextContinuationToken>page2</NextContinuationToken></ListBucketResult>",
            "az": b"<EnumerationResults><Blobs/><NextMarker>page2</NextMarker></EnumerationResults>",
        }[self.server.scheme]
        query = {"list-type": "2"} if self.server.scheme == "s3" else {"restype": "container", "comp": "list"}
        rest = self.server.require("GET", self.bucket, query)
        proxy.inject(is_listing, lambda request: Reply(body=rest if "page2" in request.target else empty))
        self.assertEqual(self.cleave("merge", self.url("in")), table(0, 3))

    def test_names_what_is_missing(self):
        self.assertIn(self.url("absent.csv"), self.failure("count", self.url("absent.csv")))
        complaint = self.failure("count", f"{self.server.scheme}://no-such-bucket/in.csv")
        self.assertRegex(complaint, "no-such-bucket/in.csv: .*(NoSuchBucket|ContainerNotFound)")

    def test_refuses_an_object_that_is_replaced_while_it_is_read(self):
        content = table(0, 90, 100_000)
        source, proxy = self.put("in.csv", content), self.use_proxy()

        def replace_first(request):
            self.put("in.csv", content.replace(b"x", b"y"))
            return proxy.forward(request)

        proxy.inject(
            lambda request: request.headers.get("range", "").endswith(str(len(content) - 1)), replace_first
        )
        self.assertIn(f"{source}: changed", self.failure("merge", source, "-o", self.url("out.csv")))
        self.assert_files("out", {})

    def test_refuses_a_reply_for_another_range(self):
        source, proxy = self.put("in.csv", table(0, 90, 100_000)), self.use_proxy()
        proxy.inject(
            is_download,
            lambda request: replace(proxy.forward(request), headers={"content-range": "bytes 7-"}),
        )
        self.assertIn(source, self.failure("count", source))


class Writing(StoreTest):
    def test_splits_a_large_object_and_merges_it_back(self):
        content = table(0, 360, 100_000)
        self.cleave(
            "split", self.put("in.csv", content), "-o", self.url("out"), "--rows", 180, "--threads", 4
        )
        self.assert_files("out/", parts_of(2, 180, 100_000))
        self.cleave("merge", self.url("out"), "-o", self.url("all.csv"))
        self.assert_files("all", {".csv": content})
        self.cleave("verify", self.url("in.csv"), "--against", self.url("out"))

    def test_keeps_awkward_keys(self):
        for name in ("a b", "a+b", "100%", "%41", "é日本", "a&b=c#d", "<'x'>"):
            with self.subTest(name):
                self.put(f"in/{name}/{name}.csv", table(0, 2))
                self.cleave(
                    "split", self.url(f"in/{name}/{name}.csv"), "-o", self.url(f"out/{name}"), "--rows", 1
                )
                self.assert_files(f"out/{name}/", parts_of(2, 1, stem=name))
                self.assertEqual(self.cleave("merge", self.url(f"out/{name}")), table(0, 2))

    def test_copies_from_the_other_store(self):
        kind = Azurite if self.server.scheme == "s3" else Minio
        if not kind.program.exists():
            self.skipTest(f"{kind.__name__} is not installed")
        other = self.enterContext(kind())
        other.make_bucket("other")
        other.put("other/in.csv", table(0, 4))
        self.cleave(
            "split", f"{other.scheme}://other/in.csv", "-o", self.url(), "--rows", 2, **other.variables()
        )
        self.assert_files("", parts_of(2, 2))

    def test_writes_a_small_file_in_one_request(self):
        proxy = self.use_proxy()
        self.cleave("merge", self.write("in.csv", table(0, 3)), "-o", self.url("out.csv"))
        self.assert_files("", {"out.csv": table(0, 3)})
        self.assertEqual(
            [each.method for each in proxy.requests if each.method not in ("GET", "HEAD")], ["PUT"]
        )

    def test_writes_a_part_without_bytes(self):
        self.cleave(
            "split",
            self.write("in.csv", HEADER),
            "-o",
            self.url("out"),
            "--rows",
            1,
            "--drop-header",
            "--header",
        )
        self.assert_files("out/", {"in_00000.csv": b""})

    def test_splits_by_many_values(self):
        source = self.write("in.csv", HEADER + rows(0, 40) * 3)
        self.cleave("split", source, "-o", self.url("out"), "--by", "id")
        self.assert_files("out/", {f"id={n}/in_00000.csv": HEADER + rows(n, n + 1) * 3 for n in range(40)})

    def test_completes_nothing_until_all_is_sent_and_the_manifest_last(self):
        proxy = self.use_proxy()
        source, manifest = self.write("in.csv", table(0, 12)), self.url("manifest.json")
        self.cleave("split", source, "-o", self.url("out"), "--rows", 2, "--manifest", manifest)
        writes = [
            each
            for each in proxy.requests
            if is_segment(each) or is_completion(each) or "manifest" in each.target and each.method == "PUT"
        ]
        self.assertEqual([is_segment(each) for each in writes], [True] * 6 + [False] * 7)
        names = [re.search(r"(\w+)\.(csv|json)", each.target)[1] for each in writes[6:]]
        self.assertEqual([names[0], *names[-2:]], ["in_00000", "in_00005", "manifest"])
        self.assertEqual(len(json.loads(self.files()["manifest.json"])["parts"]), 6)
        self.cleave("verify", "--manifest", manifest)

    def test_refuses_existing_output_unless_told_what_to_do(self):
        split = ["split", self.write("in.csv", table(0, 6)), "-o", self.url("out")]
        self.put("out/other.txt", b"stays")
        self.cleave(*split, "--rows", 2)
        self.assertIn("--overwrite", self.failure(*split, "--rows", 3))
        self.cleave(*split, "--rows", 3, "--overwrite")
        self.cleave(*split, "--rows", 6, "--append")
        self.assert_files("out/", parts_of(2, 3) | {"in_00002.csv": table(0, 6), "other.txt": b"stays"})


class Upkeep(StoreTest):
    def compacted_rows(self):
        return b"".join(
            body.removeprefix(HEADER)
            for name, body in sorted(self.files("out/").items())
            if name.endswith(".csv")
        )

    def test_compact_deletes_only_the_sources_that_are_as_it_read_them(self):
        for number in range(5):
            self.put(f"in/day/{number}.csv", table(number, number + 1))
        proxy = self.use_proxy()

        def change_a_source(request):
            self.put("in/day/3.csv", table(30, 31))
            return proxy.forward(request)

        proxy.inject(is_completion, change_a_source, times=1)
        self.cleave("compact", self.url("in"), "-o", self.url("out"), "--delete-source", "--settle", 0)
        self.assert_files("in/", {"day/3.csv": table(30, 31)})
        self.assertEqual(self.compacted_rows(), rows(0, 5))

    def test_compact_takes_each_row_once_from_objects_that_grow_or_are_renamed(self):
        for number in range(3):
            self.put(f"in/{number}.csv", table(number, number + 1))
        proxy = self.use_proxy()

        def change_sources(request):
            self.put("in/2.csv", table(2, 5))
            self.put("in/renamed.csv", table(1, 2))
            self.server.remove(f"{self.bucket}/in/1.csv")
            return proxy.forward(request)

        proxy.inject(is_completion, change_sources, times=1)
        for _ in range(2):
            self.cleave("compact", self.url("in"), "-o", self.url("out"), "--delete-source", "--settle", 0)
        self.assert_files("in/", {})
        self.assertEqual(self.compacted_rows(), rows(0, 5))

    def kill_at_each_write(self, command, *flags):
        """Yields after each trial: in a new bucket, the command is killed after a write, and run again."""
        proxy = self.use_proxy()
        for step in range(100):
            self.bucket = f"{self.bucket.partition('-at-')[0]}-at-{step}"
            self.server.make_bucket(self.bucket)
            for number in range(4):
                self.put(f"in/{number}.csv", table(number, number + 1))
            arguments = [command, self.url("in"), "-o", self.url("out"), "--settle", 0, *flags]
            killed = self.kill_after_write(proxy, step, arguments)
            self.cleave(*arguments)
            yield step
            if not killed:
                return self.assertGreater(step, 5)
        self.fail("the job never ran to its end")

    def test_compact_keeps_each_row_once_wherever_it_is_killed(self):
        for step in self.kill_at_each_write("compact", "--delete-source", "--size", 24):
            self.assertEqual(
                sorted(self.compacted_rows().split(b'"\n')), sorted(rows(0, 4).split(b'"\n')), step
            )
            self.assertEqual([name for name in self.files("in/") if name.endswith(".csv")], [])

    def test_watch_splits_each_object_once_and_loads_it_wherever_it_is_killed(self):
        for step in self.kill_at_each_write("watch", "--rows", 2, "--once", "--then", "touch loaded"):
            self.assertEqual(self.compacted_rows(), rows(0, 4), step)
            (self.folder / "loaded").unlink()

    def test_watch_takes_each_object_once(self):
        watch = ["watch", self.url("in"), "-o", self.url("out"), "--rows", 2, "--settle", 0, "--once"]
        for number in range(2):
            self.put(f"in/{number}.csv", table(3 * number, 3 * number + 3))
            self.cleave(*watch)
            self.cleave(*watch)
        self.assertEqual(self.compacted_rows(), rows(0, 6))
