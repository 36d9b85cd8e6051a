"""Loopback stand-ins for anaconda.org, prefix.dev, Artifactory and the services that issue tokens.

They answer the requests that rattler-build makes. They are not the hosts' software.
"""

import contextlib
import email
import hashlib
import http.server
import json
import secrets
import threading
from urllib.parse import parse_qs, unquote, urlsplit


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *arguments):
        pass

    def read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        chunks = []
        while not chunks or chunks[-1]:
            chunks.append(self.rfile.read(int(self.rfile.readline(), 16)))
            self.rfile.readline()
        return b"".join(chunks)

    def uploaded_file(self):
        """The name and content of the file in a form."""
        heading = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
        form = email.message_from_bytes(heading + self.body)
        [part] = (
            p for p in form.walk() if p.get_param("name", "", "Content-Disposition") == "file"
        )
        return part.get_filename(), part.get_payload(decode=True)

    def respond(self):
        self.body, url = self.read_body(), urlsplit(self.path)
        self.query = parse_qs(url.query)
        self.token = (self.headers["Authorization"] or " ").split(" ")[1]
        status, answer, *location = self.server.answer(self, unquote(url.path).split("/")[1:])
        data = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        for place in location:
            self.send_header("Location", place)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond


class Host(http.server.ThreadingHTTPServer):
    """Like a real host, it indexes a moment after the upload, and serves files from elsewhere."""

    def __init__(self, artifacts):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.token, self.request_token = secrets.token_hex(16), secrets.token_hex(16)
        self.names = {artifact.path.name: artifact.channel_name for artifact in artifacts}
        self.files, self.indexed, self.staged = {}, {}, {}
        self.uploads = []  # Each file's name, with those that the index listed when it arrived.
        self.refused = None

    def identity_settings(self):
        """What GitHub gives a job that may ask for its identity."""
        return {
            "GITHUB_ACTIONS": "true",
            "ACTIONS_ID_TOKEN_REQUEST_URL": f"{self.url}/identity?api-version=2.0",
            "ACTIONS_ID_TOKEN_REQUEST_TOKEN": self.request_token,
        }

    def store(self, name, data):
        """It overwrites, as the least careful host would."""
        if name == self.refused:
            return 400, {"error": "refused"}
        self.uploads.append((name, set(self.indexed)))
        self.files[name] = data
        return 201, {}

    def download(self, subdir, file):
        if file != "repodata.json":
            name = f"{subdir}/{file}"
            return (302, b"", f"/store/{name}") if name in self.files else (404, b"")
        listed = {
            name.partition("/")[2]: {"sha256": hashlib.sha256(data).hexdigest()}
            for name, data in self.indexed.items()
            if name.startswith(subdir)
        }
        self.indexed = dict(self.files)
        return (200, {"packages.conda": listed}) if listed else (404, b"")

    def exchange(self, identity, audience, answer):
        return (200, answer) if identity == f"identity for {audience}" else (401, b"")

    def answer(self, request, path):
        match request.command, *path:
            case "GET", "identity" if request.token == self.request_token:
                return 200, {"value": f"identity for {request.query['audience'][0]}"}
            case "POST", "api", "oidc", "mint_token":
                identity = json.loads(request.body)["token"]
                return self.exchange(identity, "prefix.dev", self.token.encode())
            case "POST", "access", "api", "v1", "oidc", "token":
                identity = json.loads(request.body)["subject_token"]
                return self.exchange(identity, self.url, {"access_token": self.token})
            case "POST", "sts":
                [identity] = parse_qs(request.body.decode())["WebIdentityToken"]
                return self.exchange(identity, "sts.amazonaws.com", self.aws_answer)
            case "GET", "store", subdir, file:
                return (400, b"") if request.token else (200, self.files[f"{subdir}/{file}"])
            case ("GET", "public", subdir, file) | ("GET", "public", "label", "rc", subdir, file):
                return self.download(subdir, file)
            case "POST", "bucket":
                self.staged["file"] = request.uploaded_file()[1]
                return 201, b""
        if request.token != self.token:
            return 401, {"error": "bad token"}
        match request.command, *path:
            case "GET", "artifactory", "private", subdir, file:
                return self.download(subdir, file)
            case "PUT", "artifactory", "private", subdir, file:
                return self.store(f"{subdir}/{file}", request.body)
            case "POST", "api", "v1", "upload", "public":
                file, data = request.uploaded_file()
                return self.store(self.names[file], data)
            case method, "anaconda", "package" | "release", "public", *_:
                return (404, {}) if method == "GET" else (200, {})
            case "POST", "anaconda", "stage", "public", *_:
                self.staged["labels"] = json.loads(request.body)["channels"]
                return 200, {"post_url": f"{self.url}/bucket", "form_data": {}, "dist_id": "1"}
            case "POST", "anaconda", "commit", "public", _, _, subdir, file:
                return self.store(f"{subdir}/{file}", self.staged.pop("file"))
        return 404, {"error": f"no {request.command} {request.path}"}


@contextlib.contextmanager
def stand_in(artifacts):
    with Host(artifacts) as host:
        threading.Thread(target=host.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield host
        finally:
            host.shutdown()
