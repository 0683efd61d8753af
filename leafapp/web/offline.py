"""The offline app of each published model, as `leafapp export` would write it."""

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from leafapp.offline.site import ENTRY_FILES, media_type
from leafapp.service import exporting, hosting
from leafapp.web.exchange import telling


@telling
async def app_file(request: Request) -> Response:
    name, path = request.path_params["model"], request.path_params["path"] or "index.html"
    site = await run_in_threadpool(lambda: exporting.published(hosting.published(name)))
    if path not in site.files:
        return Response(status_code=404)
    headers = {"Cache-Control": "no-cache" if path in ENTRY_FILES else "max-age=31536000, immutable"}
    if path.startswith("parts/"):
        headers["Content-Encoding"] = "identity"  # so that it is not compressed a second time
    return Response(site.files[path], headers=headers, media_type=media_type(path))


ROUTES = [Route("/offline/{model}/{path:path}", app_file)]
