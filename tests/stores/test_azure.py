"""Credentials from each place where Azure's own tools find them, and what only Azure does."""

import base64
import json
import time
from urllib.parse import parse_qs, quote

from harness import StoreTest, is_segment, parts_of, table
from proxy import Mock, Reply, refuse
from servers import Azurite


class Urls(StoreTest):
    def setUp(self):
        super().setUp()
        self.put("in/a b+%41.csv", table(0, 4))
        # The endpoint takes the place of the host that the URLs name.
        self.access = {"AZURE_STORAGE_SERVICE_ENDPOINT": self.server.endpoint()}
        self.https = f"https://{self.server.account}.blob.core.windows.net/{self.bucket}"

    def test_every_form_leads_to_the_same_blob(self):
        host = f"{self.bucket}@{self.server.account}"
        for url in (
            self.url("in/a b+%41.csv"),
            f"abfss://{host}.dfs.core.windows.net/in/*.csv",
            f"wasbs://{host}.blob.core.windows.net/in",
            f"{self.https}/in/a%20b+%2541.csv",
        ):
            with self.subTest(url):
                self.assertEqual(self.cleave("merge", url, AZURE_STORAGE_KEY=self.server.secret), table(0, 4))

    def test_input_and_output_each_bring_a_sas_that_is_never_shown(self):
        reading, writing = (
            self.server.sas("r", f"{self.bucket}/in/a b+%41.csv"),
            self.server.sas("rwl", self.bucket),
        )
        source = f"{self.https}/{quote('in/a b+%41.csv')}?{reading}"
        process = self.start(
            "split",
            source,
            "-o",
            f"{self.https}/out?{writing}",
            "--rows",
            2,
            "--json",
            "--manifest",
            "manifest.json",
        )
        printed, summary = self.finish(process, 0)
        self.assert_files("out/", parts_of(2, 2, stem="a b+%41"))
        complaint = self.failure(
            "merge", source, "-o", f"{self.https}/all.csv?{self.server.sas('rl', self.bucket)}"
        )
        self.assertRegex(complaint, "all.csv: cannot write: 403 .*check the SAS")
        self.assertNotIn(
            "sig=", printed.decode() + summary + complaint + (self.folder / "manifest.json").read_text()
        )

    def test_sas_in_the_environment(self):
        sas = self.server.sas("rl", self.bucket)
        settings = f"BlobEndpoint={self.server.endpoint()};SharedAccessSignature={sas}"
        for variables in (
            {"AZURE_STORAGE_SAS_TOKEN": f"?{sas}"},
            {"AZURE_STORAGE_CONNECTION_STRING": settings},
        ):
            self.assertEqual(self.cleave("count", self.url("in"), **variables), b"4\n")

    def test_says_what_is_wrong_with_the_credentials(self):
        self.assertIn("no Azure credentials were found", self.failure("count", self.url("in")))
        self.assertIn(
            "check the account key", self.failure("count", self.url("in"), AZURE_STORAGE_KEY="d3Jvbmc=")
        )


class Blocks(StoreTest):
    def overwrite(self):
        self.cleave(
            "split", self.write("in.csv", table(0, 4)), "-o", self.url("out"), "--rows", 2, "--overwrite"
        )
        self.assert_files("out/", parts_of(2, 2))

    def test_replaces_a_file_that_the_adls_interface_wrote(self):
        self.put("out/in_00001.csv", b"old")
        self.use_proxy().inject(
            lambda request: is_segment(request) and "in_00001" in request.target,
            refuse(409, "BlobOperationNotSupported"),
        )
        self.overwrite()

    def test_replaces_a_blob_on_which_another_tool_has_left_blocks(self):
        self.put("out/in_00001.csv", b"old")
        self.server.require(
            "PUT", f"{self.bucket}/out/in_00001.csv", {"comp": "block", "blockid": "MDAw"}, b"theirs"
        )
        self.overwrite()


def access_token(life_seconds=3600):
    """Azurite checks the issuer, the audience and the times, but not the signature."""
    now = int(time.time())
    claims = {
        "iss": "https://sts.windows.net/tenant/",
        "aud": "https://storage.azure.com",
        "iat": now - 60,
        "nbf": now - 60,
        "exp": now + life_seconds,
    }
    pieces = [json.dumps({"alg": "RS256", "typ": "JWT"}), json.dumps(claims), "signature"]
    return ".".join(base64.urlsafe_b64encode(piece.encode()).decode().rstrip("=") for piece in pieces)


def as_json(status=200, **fields):
    return Reply(status, json.dumps(fields).encode())


class Protected(StoreTest):
    """A blob with a lease or with snapshots has not changed, and cannot be removed."""

    def lease(self, key, action, **headers):
        headers = {"x-ms-lease-action": action} | headers
        self.server.require("PUT", f"{self.bucket}/{key}", {"comp": "lease"}, b"", headers)

    def acquire(self, key):
        self.lease(key, "acquire", **{"x-ms-lease-duration": "-1"})

    def test_overwrite_fails_on_a_leased_part_whether_stale_or_replaced(self):
        split = ["split", self.put("in.csv", table(0, 4)), "-o", self.url("out"), "--rows", 2, "--overwrite"]
        for name, verb in (("in_00009.csv", "remove"), ("in_00001.csv", "write")):
            self.put(f"out/{name}", b"old")
            self.acquire(f"out/{name}")
            self.assertRegex(self.failure(*split), f"{name}: cannot {verb}: 412 Lease.*holds a lease")
            self.lease(f"out/{name}", "break")
            self.cleave(*split)
            self.assert_files("out/", parts_of(2, 2))

    def test_compact_never_takes_a_leased_source_twice(self):
        self.put("in/1.csv", table(0, 2))
        self.put("in/2.csv", table(2, 4))
        self.acquire("in/2.csv")
        compact = ["compact", self.url("in"), "-o", self.url("out"), "--delete-source", "--settle", 0]
        for _ in range(2):
            self.assertRegex(self.failure(*compact), "in/2.csv: cannot remove: 412 Lease.*holds a lease")
        self.lease("in/2.csv", "break")
        self.cleave(*compact)
        self.assert_files("in/", {})
        self.assert_files("out/", {"part_00000.csv": table(0, 4)})

    def test_snapshots_are_named_and_kept(self):
        self.put("out/in_00009.csv", b"old")
        self.server.require("PUT", f"{self.bucket}/out/in_00009.csv", {"comp": "snapshot"})
        source = self.put("in.csv", table(0, 4))
        complaint = self.failure("split", source, "-o", self.url("out"), "--rows", 2, "--overwrite")
        self.assertRegex(complaint, "in_00009.csv: cannot remove: 409 SnapshotsPresent.*has snapshots")
        self.assertEqual(self.files("out/")["in_00009.csv"], b"old")


class Statements(StoreTest):
    def setUp(self):
        super().setUp()
        self.source = self.write("in.csv", table(0, 4))
        self.proxy = self.use_proxy()
        self.access["AZURE_STORAGE_CONNECTION_STRING"] += ";EndpointSuffix=core.chinacloudapi.cn"
        self.blob, self.dfs = (f"myaccount.{each}.core.chinacloudapi.cn" for each in ("blob", "dfs"))

    def load(self, target, root=None):
        output = f"{root}/out" if root else self.url("out")
        return self.report("split", self.source, "-o", output, "--for", target, "--overwrite")["load"]

    def test_name_the_cloud_of_the_account(self):
        self.assertIn(f"'azure://{self.blob}/{self.bucket}/out/'", self.load("snowflake"))
        self.assertIn(f"'https://{self.blob}/{self.bucket}/out/", self.load("synapse:DW100c"))
        self.access = self.server.variables()
        self.assertIn("'azure://myaccount.blob.<endpoint suffix>/", self.load("snowflake"))

    def test_give_spark_the_driver_that_suits_the_account(self):
        wasbs, abfss = f"wasbs://{self.bucket}@{self.blob}", f"abfss://{self.bucket}@{self.dfs}"
        flat, hierarchical = (Reply(headers={"x-ms-is-hns-enabled": each}) for each in ("false", "true"))
        for respond, expected in (
            (lambda _: flat, {None: wasbs, wasbs: wasbs, abfss: abfss}),
            (lambda _: hierarchical, {None: abfss, wasbs: abfss, abfss: abfss}),
            (refuse(403, "AuthorizationFailure"), {None: abfss, wasbs: wasbs, abfss: abfss}),
        ):
            self.proxy.inject(lambda request: "restype=account" in request.target, respond)
            for given, root in expected.items():
                self.assertIn(f"'{root}/out/", self.load("spark", given))


class Tokens(StoreTest):
    @classmethod
    def setUpClass(cls):
        cls.server = cls.enterClassContext(Azurite().with_tls())

    def setUp(self):
        super().setUp()
        self.source = self.put("in.csv", table(0, 3))
        self.issuer = self.enterContext(Mock(lambda _: as_json(access_token=access_token(), expires_in=3600)))
        self.access = {
            "AZURE_STORAGE_SERVICE_ENDPOINT": self.server.endpoint(),
            "REQUESTS_CA_BUNDLE": str(self.server.certificate),
        }
        self.application = {
            "AZURE_AUTHORITY_HOST": self.issuer.url,
            "AZURE_TENANT_ID": "tenant",
            "AZURE_CLIENT_ID": "app",
        }

    def assert_reads(self, **variables):
        self.assertEqual(self.cleave("count", self.source, **variables), b"3\n")

    def test_service_principal(self):
        self.cleave(
            "split",
            self.source,
            "-o",
            self.url("out"),
            "--rows",
            1,
            **self.application,
            AZURE_CLIENT_SECRET="TOP&SECRET",
        )
        self.assert_files("out/", parts_of(3, 1))
        (request,) = self.issuer.requests
        self.assertEqual(request.target, "/tenant/oauth2/v2.0/token")
        expected = {
            "client_id": ["app"],
            "client_secret": ["TOP&SECRET"],
            "grant_type": ["client_credentials"],
            "scope": ["https://storage.azure.com/.default"],
        }
        self.assertEqual(parse_qs(request.body.decode()), expected)

    def test_a_refused_secret_is_not_shown(self):
        self.issuer.respond = lambda _: as_json(
            401, error="invalid_client", error_description="AADSTS7000215: TOPSECRET"
        )
        complaint = self.failure("count", self.source, **self.application, AZURE_CLIENT_SECRET="TOPSECRET")
        self.assertIn("401 invalid_client: AADSTS7000215", complaint)
        self.assertNotIn("TOPSECRET", complaint)

    def test_workload_identity(self):
        self.assert_reads(**self.application, AZURE_FEDERATED_TOKEN_FILE=str(self.write("token", b"pod\n")))
        self.assertEqual(parse_qs(self.issuer.requests[0].body.decode())["client_assertion"], ["pod"])

    def test_managed_identity_of_a_machine(self):
        answer = as_json(access_token=access_token(), expires_on=str(int(time.time()) + 3600))
        self.issuer.respond = lambda request: (
            answer if request.headers.get("metadata") == "true" else Reply(400)
        )
        self.assert_reads(AZURE_POD_IDENTITY_AUTHORITY_HOST=self.issuer.url, AZURE_CLIENT_ID="chosen")
        self.assertRegex(
            self.issuer.requests[-1].target, r"^/metadata/identity/oauth2/token\?.*client_id=chosen"
        )

    def test_managed_identity_of_an_app(self):
        self.assert_reads(IDENTITY_ENDPOINT=self.issuer.url + "/msi/token", IDENTITY_HEADER="proof")
        self.assertEqual(self.issuer.requests[0].headers["x-identity-header"], "proof")

    def test_az_login(self):
        self.add_program(
            "az",
            f"""[ "$1 $2" = "account get-access-token" ] && echo '{{"accessToken": "{access_token()}"}}'""",
        )
        self.assert_reads()

    def test_a_token_that_has_run_out_is_renewed(self):
        lives = iter([-10, 3600])
        self.issuer.respond = lambda _: as_json(access_token=access_token(next(lives)), expires_in=3600)
        self.assert_reads(**self.application, AZURE_CLIENT_SECRET="secret")

    def test_a_certificate_that_is_not_trusted_is_refused(self):
        complaint = self.failure(
            "count", self.source, AZURE_STORAGE_KEY=self.server.secret, REQUESTS_CA_BUNDLE=""
        )
        self.assertIn("certificate", complaint)
