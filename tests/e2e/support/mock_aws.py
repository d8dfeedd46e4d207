"""moto on a loopback port, standing in for AWS."""

import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import boto3
from botocore.client import BaseClient
from botocore.config import Config
from moto.server import ThreadedMotoServer

REGION = "us-east-1"
# The provider's names for every service that a configuration here uses.
SERVICES = ["backup", "cognitoidp", "ec2", "iam", "organizations", "s3", "sqs", "sts"]


@dataclass(frozen=True)
class MockAws:
    url: str

    def client(self, service: str) -> BaseClient:
        return boto3.client(
            service,
            endpoint_url=self.url,
            region_name=REGION,
            aws_access_key_id="test",
            aws_secret_access_key="test",
            config=Config(proxies={}, s3={"addressing_style": "path"}),
        )

    def reset(self) -> None:
        without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        without_proxy.open(f"{self.url}/moto-api/reset", data=b"").close()

    def provider_block(self, version: str) -> str:
        is_old = version.startswith("3.")
        settings = ["s3_force_path_style", "skip_get_ec2_platforms"] if is_old else ["s3_use_path_style"]
        settings += ["skip_credentials_validation", "skip_metadata_api_check", "skip_requesting_account_id"]
        lines = [
            f'region = "{REGION}"',
            'access_key = "test"',
            'secret_key = "test"',
            "max_retries = 1",
            *(f"{setting} = true" for setting in settings),
            "endpoints {",
            *(f'  {service} = "{self.url}"' for service in SERVICES),
            "}",
        ]
        return 'provider "aws" {\n' + "".join(f"  {line}\n" for line in lines) + "}\n"


@contextmanager
def serve() -> Iterator[MockAws]:
    server = ThreadedMotoServer(ip_address="127.0.0.1", port=0, verbose=False)
    server.start()
    try:
        yield MockAws("http://{}:{}".format(*server.get_host_and_port()))
    finally:
        server.stop()
