"""A MinIO server on loopback, and a relay in front of it that can freeze an upload."""

import contextlib
import json
import secrets
import socket
import socketserver
import subprocess
import threading
from dataclasses import dataclass

import boto3

from .packaging import environment
from .servers import free_port, wait_until_ready

BUCKET = "packages"


@dataclass
class Server:
    port: int
    settings: dict

    def http_url(self, channel):
        return f"http://127.0.0.1:{self.port}/{BUCKET}/{channel}"


@contextlib.contextmanager
def minio(folder):
    """A server with one bucket that anyone may read, as a public channel's is."""
    port, user, password = free_port(), secrets.token_hex(8), secrets.token_hex(16)
    endpoint = f"http://127.0.0.1:{port}"
    settings = {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": user,
        "AWS_SECRET_ACCESS_KEY": password,
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    process = subprocess.Popen(
        ["minio", "server", "--quiet", "--address", f"127.0.0.1:{port}", folder / "data"],
        env=environment(
            HOME=folder,
            MINIO_ROOT_USER=user,
            MINIO_ROOT_PASSWORD=password,
            MINIO_UPDATE="off",
            MINIO_BROWSER="off",
        ),
    )
    try:
        wait_until_ready(f"{endpoint}/minio/health/cluster")
        client = boto3.client(
            "s3",
            endpoint_url=endpoint,
            region_name="us-east-1",
            aws_access_key_id=user,
            aws_secret_access_key=password,
        )
        client.create_bucket(Bucket=BUCKET)
        public = {
            "Effect": "Allow",
            "Principal": "*",
            "Action": "s3:GetObject",
            "Resource": f"arn:aws:s3:::{BUCKET}/*",
        }
        policy = json.dumps({"Version": "2012-10-17", "Statement": [public]})
        client.put_bucket_policy(Bucket=BUCKET, Policy=policy)
        yield Server(port, settings)
    finally:
        process.kill()
        process.wait()


@contextlib.contextmanager
def freezing_relay(port, file_name):
    """Yields its URL and an event, set once it has cut off a request that writes `file_name`."""
    frozen = threading.Event()

    def pump(source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(4096):
                if frozen.is_set():
                    continue
                sink.sendall(data)
                request = data.partition(b"\r\n")[0]
                if request.startswith((b"PUT ", b"POST ")) and file_name.encode() in request:
                    frozen.set()
            sink.shutdown(socket.SHUT_RDWR)

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as upstream:
                threading.Thread(target=pump, args=(upstream, self.request), daemon=True).start()
                pump(self.request, upstream)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{relay.server_address[1]}", frozen
        finally:
            relay.shutdown()
