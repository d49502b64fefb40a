import logging
import time

import boto3
from moto.server import ThreadedMotoServer

from tests.loopback.processes import free_port


class S3:
    """moto's server, with the bucket `ocean`. `env` points a client at it, and at nothing else."""

    def __init__(self):
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._port = free_port()
        self.env = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self._port}",
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def start(self):
        self._server = ThreadedMotoServer("127.0.0.1", self._port, verbose=False)
        self._server.start()

    def stop(self):
        self._server.stop()
        self._server._server.server_close()

    def pause(self, seconds):
        self.stop()
        time.sleep(seconds)
        self.start()

    def make_bucket(self):
        """Once `env` is in force."""
        boto3.client("s3").create_bucket(Bucket="ocean")
