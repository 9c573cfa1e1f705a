"""Credentials from each place where AWS's own tools find them, and what only S3 does."""

import json
import time
from urllib.parse import parse_qs

from harness import StoreTest, is_completion, is_download, is_segment, parts_of, table
from proxy import Mock, Reply, refuse


def expiring(keys, seconds):
    return keys | {"Expiration": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + seconds))}


def as_metadata(keys):
    return Reply(
        body=json.dumps({name.removeprefix("Session"): value for name, value in keys.items()}).encode()
    )


class Credentials(StoreTest):
    def setUp(self):
        super().setUp()
        self.source = self.put("in.csv", table(0, 3))
        self.keys = expiring(self.server.temporary_keys(), 3600)
        self.proxy = self.use_proxy()
        self.access = {"AWS_ENDPOINT_URL": self.proxy.url}
        self.root_keys = (
            f"aws_access_key_id = {self.server.key_id}\naws_secret_access_key = {self.server.secret}\n"
        )

    def assert_reads(self, **variables):
        self.assertEqual(self.cleave("count", self.source, **variables), b"3\n")

    def container(self, respond):
        return {"AWS_CONTAINER_CREDENTIALS_FULL_URI": self.enterContext(Mock(respond)).url + "/keys"}

    def test_session_token_in_the_environment(self):
        names = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"]
        self.assert_reads(**dict(zip(names, self.keys.values(), strict=False)))

    def test_profile_with_its_region(self):
        self.write(
            ".aws/credentials", f"[default]\naws_access_key_id = wrong\n[work]\n{self.root_keys}".encode()
        )
        self.write(".aws/config", b"[profile work]\nregion = eu-west-3\n")
        self.assert_reads(AWS_PROFILE="work")
        self.assertIn("/eu-west-3/s3/", self.proxy.requests[0].headers["authorization"])
        self.assertIn("no AWS profile named play", self.failure("count", self.source, AWS_PROFILE="play"))

    def test_role_assumed_from_another_profile(self):
        self.write(
            ".aws/config",
            f"[default]\nrole_arn = arn:aws:iam::1:role/loader\nsource_profile = base\n"
            f"[profile base]\n{self.root_keys}".encode(),
        )
        self.assert_reads()
        self.assertIn("x-amz-security-token", self.proxy.requests[-1].headers)

    def test_credential_process_and_sso(self):
        self.add_program("aws", f"echo '{json.dumps(self.keys | {'Version': 1})}'")
        for setting in ("credential_process = aws 'any words'", "sso_session = work"):
            self.write(".aws/config", f"[default]\n{setting}\n".encode())
            self.assert_reads()
        self.add_program("aws", "echo TOPSECRET; echo TOPSECRET >&2; exit 1")
        self.assertNotIn("TOPSECRET", self.failure("count", self.source))

    def test_web_identity(self):
        fields = "".join(f"<{name}>{value}</{name}>" for name, value in self.keys.items())
        result = "<{0}><Credentials>{1}</Credentials></{0}>".format("AssumeRoleWithWebIdentityResult", fields)
        sts = self.enterContext(Mock(lambda _: Reply(body=f"<Response>{result}</Response>".encode())))
        variables = {
            "AWS_ENDPOINT_URL_STS": sts.url,
            "AWS_ROLE_ARN": "arn:role",
            "AWS_WEB_IDENTITY_TOKEN_FILE": str(self.write("token", b"TOP+SECRET\n")),
        }
        self.assert_reads(**variables)
        form = parse_qs(sts.requests[0].body.decode())
        self.assertEqual((form["WebIdentityToken"], form["RoleArn"]), (["TOP+SECRET"], ["arn:role"]))
        sts.respond = refuse(400, "InvalidIdentityToken", "TOP+SECRET is bad")
        self.assertIn("400 InvalidIdentityToken: *** is bad", self.failure("count", self.source, **variables))

    def test_container_role(self):
        variables = self.container(
            lambda request: (
                as_metadata(self.keys) if request.headers["authorization"] == "pod" else Reply(401)
            )
        )
        self.assert_reads(
            **variables, AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE=str(self.write("token", b"pod\n"))
        )

    def test_instance_role(self):
        def respond(request):
            if request.method == "PUT":
                return Reply(body=b"session")
            if request.headers.get("x-aws-ec2-metadata-token") != "session":
                return Reply(401)
            return (
                as_metadata(self.keys)
                if request.target.endswith("/security-credentials/loader")
                else Reply(body=b"loader")
            )

        metadata = self.enterContext(Mock(respond))
        self.assertIn(
            "no AWS credentials were found",
            self.failure("count", self.source, AWS_EC2_METADATA_SERVICE_ENDPOINT=metadata.url),
        )
        self.assertEqual(metadata.requests, [])
        self.assert_reads(AWS_EC2_METADATA_SERVICE_ENDPOINT=metadata.url, AWS_EC2_METADATA_DISABLED="false")

    def test_keys_are_renewed_before_they_run_out(self):
        answers = iter([expiring(self.server.temporary_keys(), 2), self.keys])
        self.proxy.inject(
            lambda _: True, lambda request: time.sleep(2) or self.proxy.forward(request), times=1
        )
        self.assert_reads(**self.container(lambda _: as_metadata(next(answers))))
        first, *_, last = (each.headers["x-amz-security-token"] for each in self.proxy.requests)
        self.assertEqual(
            [first == self.keys["SessionToken"], last == self.keys["SessionToken"]], [False, True]
        )

    def test_keys_are_renewed_when_the_store_says_that_they_have_run_out(self):
        answers = iter([self.server.temporary_keys(), self.keys])
        self.proxy.inject(
            lambda request: (
                is_download(request) and self.keys["SessionToken"] not in request.headers.values()
            ),
            refuse(400, "ExpiredToken"),
        )
        self.assert_reads(**self.container(lambda _: as_metadata(next(answers))))

    def test_a_wrong_secret_is_named_but_not_shown(self):
        complaint = self.failure(
            "count", self.source, AWS_ACCESS_KEY_ID=self.server.key_id, AWS_SECRET_ACCESS_KEY="TOPSECRET"
        )
        self.assertRegex(complaint, f"{self.source}: .* 403 SignatureDoesNotMatch")
        self.assertNotIn("TOPSECRET", complaint)


class Protocol(StoreTest):
    def setUp(self):
        super().setUp()
        self.proxy = self.use_proxy()
        self.split = ["split", self.write("in.csv", table(0, 4)), "-o", self.url("out"), "--rows", 2]

    def test_follows_a_bucket_to_its_region(self):
        moved = Reply(301, headers={"x-amz-bucket-region": "ap-south-1"})
        self.proxy.inject(
            lambda request: "/ap-south-1/" not in request.headers["authorization"], lambda _: moved
        )
        self.cleave(*self.split)
        self.assert_files("out/", parts_of(2, 2))

    def test_redshift_is_told_the_region_of_the_bucket(self):
        arguments = [*self.split, "--for", "redshift:2", "--overwrite"]
        self.assertIn("\nREGION 'eu-west-3'\n", self.report(*arguments, AWS_REGION="eu-west-3")["load"])
        self.proxy.inject(
            lambda request: request.method == "HEAD" and request.target == f"/{self.bucket}",
            lambda _: Reply(403, headers={"x-amz-bucket-region": "ap-south-1"}),
        )
        self.assertIn("\nREGION 'ap-south-1'\n", self.report(*arguments)["load"])

    def test_status_200_is_not_taken_for_a_completed_upload(self):
        self.proxy.inject(is_completion, refuse(200, "InternalError"), times=1)
        self.cleave(*self.split)
        self.assert_files("out/", parts_of(2, 2))
        self.proxy.inject(is_completion, lambda _: Reply(body=b"  "))
        self.assertIn("did not confirm", self.failure(*self.split, "--overwrite"))

    def test_suits_a_server_without_crcs_or_conditions(self):
        def lacks(request):
            return any(
                name.startswith("x-amz-checksum") or name == "if-none-match" for name in request.headers
            )

        self.proxy.inject(lacks, refuse(501, "NotImplemented"))
        self.cleave(*self.split, AWS_REQUEST_CHECKSUM_CALCULATION="when_required")
        self.assert_files("out/", parts_of(2, 2))
        self.assertTrue(
            all("content-md5" in each.headers for each in self.proxy.requests if is_segment(each))
        )
