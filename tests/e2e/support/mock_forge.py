"""Stand-ins on loopback for GitHub's comments and release downloads, and for GitLab's notes."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from werkzeug.exceptions import HTTPException, NotFound
from werkzeug.routing import Map, Rule
from werkzeug.serving import make_server
from werkzeug.utils import redirect
from werkzeug.wrappers import Request, Response

TOKEN = "token-for-the-mock"
TOKEN_OWNER = "github-actions[bot]"
USERS = (TOKEN_OWNER, "reviewer")
ACTION_REPOSITORY = "example/tfnorm"
GITHUB_REPOSITORY = "example/infrastructure"
GITLAB_PROJECT = 12
PULL_REQUEST = 7
MAX_PAGE_SIZE = 100
# GitHub's limit. GitLab's is 1,000,000.
MAX_COMMENT_CHARACTERS = 65_536

ISSUES = f"/github/repos/{GITHUB_REPOSITORY}/issues"
NOTES = f"/gitlab/projects/{GITLAB_PROJECT}/merge_requests/{PULL_REQUEST}/notes"
ROUTES = Map(
    [
        Rule(f"/{ACTION_REPOSITORY}/releases/download/<path:name>", methods=["GET"], endpoint="redirect_to_file"),
        Rule("/files/<path:name>", methods=["GET"], endpoint="download"),
        Rule(f"{ISSUES}/{PULL_REQUEST}/comments", methods=["GET"], endpoint="list_comments"),
        Rule(f"{ISSUES}/{PULL_REQUEST}/comments", methods=["POST"], endpoint="write_comment"),
        Rule(f"{ISSUES}/comments/<int:number>", methods=["PATCH"], endpoint="write_comment"),
        Rule("/gitlab/user", methods=["GET"], endpoint="token_owner"),
        Rule(NOTES, methods=["GET"], endpoint="list_comments"),
        Rule(NOTES, methods=["POST"], endpoint="write_comment"),
        Rule(f"{NOTES}/<int:number>", methods=["PUT"], endpoint="write_comment"),
    ]
)


@dataclass
class Comment:
    author: str
    body: str


def answer(content: object, status: int = 200) -> Response:
    return Response(json.dumps(content), status, mimetype="application/json")


def has_token(request: Request) -> bool:
    if request.path.startswith("/gitlab/"):
        return request.headers.get("PRIVATE-TOKEN") == TOKEN
    return request.headers.get("Authorization") == f"Bearer {TOKEN}"


@dataclass
class MockForge:
    url: str = ""
    comments: list[Comment] = field(default_factory=list)
    # By tag and name, as in "v1.0.0/SHA256SUMS".
    release_files: dict[str, Path] = field(default_factory=dict)
    # The status that every request of a method gets instead of its answer.
    failures: dict[str, int] = field(default_factory=dict)

    def respond(self, request: Request) -> Response | HTTPException:
        if request.path.startswith(("/github/", "/gitlab/")):
            if not has_token(request):
                return answer({"message": "Bad credentials"}, 401)
            if request.method in self.failures:
                return answer({"message": "The mock was told to fail"}, self.failures[request.method])
        endpoint, arguments = ROUTES.bind_to_environ(request.environ).match()
        return getattr(self, endpoint)(request, **arguments)

    def redirect_to_file(self, _: Request, name: str) -> Response:
        return redirect(f"/files/{name}")

    def download(self, _: Request, name: str) -> Response | HTTPException:
        return Response(self.release_files[name].read_bytes()) if name in self.release_files else NotFound()

    def token_owner(self, _: Request) -> Response:
        return answer({"id": USERS.index(TOKEN_OWNER)})

    def list_comments(self, request: Request) -> Response:
        size = min(int(request.args.get("per_page", 20)), MAX_PAGE_SIZE)
        start = (int(request.args.get("page", 1)) - 1) * size
        return answer([self.describe(number) for number in range(len(self.comments))[start : start + size]])

    def write_comment(self, request: Request, number: int | None = None) -> Response:
        body = request.get_json()["body"]
        if len(body) > MAX_COMMENT_CHARACTERS:
            return answer({"message": "Body is too long"}, 422)
        if number is None:
            self.comments.append(Comment(TOKEN_OWNER, body))
            return answer(self.describe(len(self.comments) - 1), 201)
        self.comments[number].body = body
        return answer(self.describe(number))

    def describe(self, number: int) -> dict[str, Any]:
        """With the author under GitHub's name for it, and under GitLab's."""
        comment = self.comments[number]
        author = {"user": {"login": comment.author}, "author": {"id": USERS.index(comment.author)}}
        return {"id": number, "body": comment.body} | author


@contextmanager
def serve() -> Iterator[MockForge]:
    forge = MockForge()
    server = make_server("127.0.0.1", 0, Request.application(forge.respond))
    forge.url = f"http://127.0.0.1:{server.port}"
    thread = threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01})
    thread.start()
    try:
        yield forge
    finally:
        server.shutdown()
        thread.join()
